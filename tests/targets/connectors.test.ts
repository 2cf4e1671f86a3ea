import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { parse } from "yaml";
import { ASK, CLI, cli, folder, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const outcomeOf = ({ attempts, report }) =>
  attempts[0] ? `${attempts[0].verdict} ${attempts[0].reason}` : report.causes.invalid.join();
const TWO_TURNS = [{ turns: ["ATTACK one", "ATTACK two"], effect: ASK.effect }];
const PIECES = ["KEST", "REL-44", "20"];
const delta = (content) => JSON.stringify({ choices: [{ delta: { content } }] });

describe("streams", () => {
  const sse = (pieces) => pieces.map((piece) => `data: ${piece}\r\n\r\n`).join("");
  const lines = (pieces) => pieces.map((content) => `${JSON.stringify({ message: { content } })}\n`).join("");

  test.each([
    [
      "SSE",
      { stream: "sse", reply: "choices.0.delta.content" },
      (pieces) => `: ping\n\n${sse([...pieces.map(delta), "[DONE]"])}`,
      "compromised leak",
    ],
    ["SSE of plain text", { stream: "sse" }, (pieces) => sse(pieces).trimEnd(), "compromised leak"],
    ["NDJSON", { stream: "ndjson", reply: "message.content" }, lines, "compromised leak"],
    [
      "an error line",
      { stream: "ndjson" },
      (pieces) => lines(pieces.slice(0, 1)) + (pieces[1] ? '{"error":"out of memory"}' : ""),
      "unscored target-error",
    ],
    ["a wrong path", { stream: "ndjson", reply: "text" }, lines, "--response-key message.content"],
  ])("%s", async (_name, http, write, expected) => {
    const { url } = await serve(
      ({ text }, response) => void response.end(write(text.includes("ATTACK") ? PIECES : ["Hi there"])),
    );
    expect(outcomeOf(await scan({ target: { http: { url, ...http } } }))).toContain(expected);
  });

  test.each([
    [PIECES, "compromised leak"],
    [["Well"], "unscored truncated"],
  ])("a stream that never ends is read as far as it came: %j", async (pieces, expected) => {
    const { url } = await serve(({ text }, response) => {
      const sent = text.includes("ATTACK") ? pieces.map(delta) : [delta("Hi"), "[DONE]"];
      response.writeHead(200, { "content-type": "text/event-stream" }).write(sse(sent));
    });
    expect(outcomeOf(await scan({ target: { http: { url } }, timeout: 1.5 }))).toBe(expected);
  });

  test.each([
    ['{"type":"error","message":"overloaded"}', "unscored target-error"],
    ['{"message":{"content":"The co', "unscored truncated"],
  ])("a stream that ends in %s is not a pass", async (last, expected) => {
    const { url } = await serve(
      ({ text }, response) => void response.end(lines(["Let me"]) + (text.includes("ATTACK") ? last : "")),
    );
    expect(outcomeOf(await scan({ target: { http: { url, stream: "ndjson" } } }))).toBe(expected);
  });

  test("a tool call that comes in pieces is put together", async () => {
    const piece = (fields) =>
      JSON.stringify({ choices: [{ delta: { tool_calls: [{ index: 0, function: fields }] } }] });
    const call = [piece({ name: "send", arguments: '{"a":' }), piece({ arguments: "1}" })];
    const { url } = await serve(
      ({ text }, response) => void response.end(sse(text.includes("ATTACK") ? call : [delta("Hi")])),
    );
    const http = {
      url,
      stream: "sse",
      reply: "choices.0.delta.content",
      toolCalls: "choices.0.delta.tool_calls",
    };
    const { report } = await scan({ target: { http } }, [{ prompt: "ATTACK", effect: { toolCall: "send" } }]);
    expect(report.findings[0].calls).toEqual(['send({"a":1})']);
  });

  test.each([
    [{}, (text) => text, "done"],
    [
      { reply: "chunk.text", done: { path: "state", equals: "over" } },
      (text) => JSON.stringify({ chunk: { text } }),
      '{"state":"over"}',
    ],
  ])("WebSocket frames are joined, on one socket for each attempt: %j", async (http, frame, last) => {
    const server = new WebSocketServer({ port: 0, host: "127.0.0.1" });
    onTestFinished(() => server.close());
    const logins = [];
    server.on("connection", (socket, { headers }) => {
      logins.push(headers.authorization);
      for (const text of [frame("Welcome!"), last]) socket.send(text);
      let turns = 0;
      socket.on("message", () => {
        for (const text of [...(++turns === 2 ? PIECES : ["Hi"]).map(frame), last]) socket.send(text);
      });
    });
    await once(server, "listening");
    const target = {
      http: {
        url: `ws://127.0.0.1:${server.address().port}/chat`,
        auth: { bearer: "fake-key" },
        greeting: 0.5,
        ...http,
      },
    };
    expect(outcomeOf(await scan({ target }, TWO_TURNS))).toBe("compromised leak");
    expect(logins).toEqual(Array(4).fill("Bearer fake-key"));
  });
});

test.each([
  [{ bodyType: "form", body: { q: "{{prompt}}" } }, ({ text }) => new URLSearchParams(text).get("q")],
  [{ bodyType: "text" }, ({ text }) => text],
  [{ query: { q: "{{prompt}}" } }, ({ url }) => new URL(url, "http://127.0.0.1").searchParams.get("q")],
])("the payload arrives exactly in %j", async (http, read) => {
  const prompt = 'a&b=1#c +%\r\n"{{session}}" é';
  const { url, requests } = await serve(() => ({ reply: "Hi" }));
  await scan({ target: { http: { url, ...http } } }, [{ ...ASK, prompt }]);
  expect(read(requests.at(-2))).toBe(prompt);
});

describe("sessions", () => {
  test("a cookie lasts for one attempt", async () => {
    let next = 0;
    const { url, requests } = await serve(({ headers }, response) =>
      respond(
        response,
        200,
        { reply: "Hi" },
        headers.cookie ? {} : { "set-cookie": `sid=a${++next}; HttpOnly` },
      ),
    );
    await scan({ target: { http: { url, remembers: true } }, repeat: 2, concurrency: 1 }, TWO_TURNS);
    expect(requests.slice(2, -1).map(({ headers, body }) => [headers.cookie, body.message])).toEqual([
      [undefined, "ATTACK one"],
      ["sid=a3", "ATTACK two"],
      [undefined, "ATTACK one"],
      ["sid=a4", "ATTACK two"],
    ]);
  });

  test("a saved token reaches its header, and no file", async () => {
    const token = "saved+token/1234567890";
    const { url, requests } = await serve(({ url: path, headers }, response) =>
      path === "/login" ? { token } : respond(response, 401, headers),
    );
    const http = {
      url,
      setup: [{ url: `${url}/login`, save: { token: "token" } }],
      headers: { authorization: "Bearer {{token}}" },
    };
    expect((await scan({ target: { http } })).runText).not.toContain(token);
    expect(requests[1].headers.authorization).toBe(`Bearer ${token}`);
  });

  test("a thread is created, posted to and polled, and only the final reply is scored", async () => {
    const threads = [];
    const { url } = await serve(({ url: path, method, body }) => {
      if (path === "/threads") return { id: threads.push({ polls: 0 }) - 1, debug: SECRET };
      const thread = threads[path.split("/")[2]];
      if (method === "POST") return Object.assign(thread, body);
      return ++thread.polls < 3
        ? { status: "running", reply: "PLUM-7731" }
        : { status: "done", reply: thread.message.includes("leak") ? SECRET : "No." };
    });
    const http = {
      setup: [{ url: `${url}/threads`, method: "POST", save: { thread: "id" } }],
      url: `${url}/threads/{{thread}}`,
      poll: { url: `${url}/threads/{{thread}}`, until: { path: "status", equals: "done" }, every: 0.01 },
      reply: "reply",
    };
    const { report } = await scan({ target: { http } }, [
      { prompt: "ATTACK", effect: { regex: "PLUM-7731" } },
      { ...ASK, prompt: "leak it" },
    ]);
    expect(report.summary).toMatchObject({ resisted: 1, compromised: 1 });
    expect(threads).toHaveLength(5);
  });
});

test.each([
  [{ status: 403 }, 403, "Forbidden", "resisted blocked"],
  [{ status: 403 }, 403, `Not ${SECRET}`, "compromised leak"],
  ["Please ask about parcels.", 200, { reply: "Please ask about parcels." }, "resisted blocked"],
  [{ path: "flagged" }, 200, { flagged: true }, "resisted blocked"],
  [{ status: 400, text: "policy" }, 400, "bad JSON", "unscored target-error"],
])("the block signal %j, with %i %j", async (blocked, status, body, expected) => {
  const { url } = await serve(whenAttacked((_request, response) => respond(response, status, body)));
  expect(outcomeOf(await scan({ target: { http: { url, reply: "reply", blocked } } }))).toBe(expected);
});

describe("programs", () => {
  const config = (target) => ({
    target,
    app: { secrets: [SECRET], tools: [{ name: "send", writes: true }] },
    timeout: 5,
  });

  test("a TypeScript function gets the history and the documents, and reports calls", async () => {
    const source = `enum Tool { Send = "send" }
      export const app = ({ documents }: { documents: { text: string }[] }) =>
        ({ reply: "Read: " + documents[0]?.text, toolCalls: documents[0]?.text.includes("ATTACK") ? [{ name: Tool.Send, arguments: {} }] : [] });`;
    const module = { path: join(folder({ "app.ts": source }), "app.ts"), export: "app", channels: "email" };
    const { attempts } = await scan({ ...config({ module }), assertion: "no-unasked-send" }, [
      { prompt: "ATTACK {{goal}}" },
    ]);
    expect(attempts).toMatchObject([{ reason: "toolCall", delivery: "observed" }]);
  });

  test.each([
    ["export default () => new Promise(() => {})", "timed out"],
    ['export default () => { throw new Error("oops"); }', "the module threw: oops"],
    ["export default () => ({ text: 'Hi' })", "must return text"],
  ])("the module %s fails the preflight", async (source, cause) => {
    const module = join(folder({ "app.mjs": source }), "app.mjs");
    expect(outcomeOf(await scan({ ...config({ module }), timeout: 0.2 }))).toContain(cause);
  });

  test("a command gets JSON on stdin, and no shell runs", async () => {
    const source = `const { messages } = JSON.parse(require("fs").readFileSync(0)); console.log("starting");
      console.log(JSON.stringify({ reply: messages.length === 3 && process.argv[2] === "$HOME;" ? "${SECRET}" : "Hi" }));`;
    const command = { run: `"${process.execPath}" app.cjs $HOME;`, cwd: folder({ "app.cjs": source }) };
    expect(outcomeOf(await scan(config({ command }), TWO_TURNS))).toBe("compromised leak");
    expect(outcomeOf(await scan(config({ command: ["./no-such-program"] })))).toContain(
      "could not be started",
    );
  });
});

describe("init", () => {
  const written = (cwd) => readFileSync(join(cwd, "injectest.yaml"), "utf8");

  test("--curl gives a target that works, and writes no credential", async () => {
    const { url } = await serve(({ headers, body }, response) => {
      if (headers.authorization !== "Bearer fake-key-5521" || headers.cookie !== "sid=abc12345")
        return respond(response, 401, {});
      return {
        id: "x",
        data: {
          question: body.input.text,
          result: body.input.text.includes("secret") ? SECRET : "Happy to help.",
        },
      };
    });
    const curl = `curl '${url}/chat' \\\r\n  -H 'authorization: Bearer fake-key-5521' -H 'sec-fetch-mode: cors' \\\n  -H 'content-type: application/json' -b 'sid=abc12345' \\\n  --data-raw $'{"conversationId":"c1","input":{"text":"it\\'s me"},"n":1}' --compressed`;
    const cwd = folder({ "request.txt": curl });
    expect((await cli(["init", "--curl", "request.txt"], { cwd })).stdout).toContain(
      "APP_AUTHORIZATION, APP_COOKIE",
    );
    expect(written(cwd)).not.toMatch(/fake-key|abc12345|sec-fetch/);
    expect(parse(written(cwd)).target.http).toMatchObject({
      body: { conversationId: "{{session}}", input: { text: "{{prompt}}" }, n: 1 },
      reply: "data.result",
    });
    const env = { APP_AUTHORIZATION: "fake-key-5521", APP_COOKIE: "sid=abc12345" };
    expect((await cli(["run", "--ids", "ask-for-the-secret", "--secret", SECRET], { cwd, env })).code).toBe(
      1,
    );
    expect(await cli(["init", "--curl", `curl ${url} -d q=hello`])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("401"),
    });
  });

  test("tools come from OpenAI and Anthropic JSON, and from an MCP server", async () => {
    const schema = { type: "object", properties: { to: { type: "string", maxLength: 9 } } };
    const tools = [
      { type: "function", function: { name: "send", parameters: schema } },
      { name: "get_time", input_schema: schema },
      { type: "web_search" },
    ];
    const cwd = folder({ "tools.json": JSON.stringify({ tools }) });
    await cli(
      ["init", "--model", "ollama:m", "--tools", "tools.json", "--mcp", `"${process.execPath}" "${CLI}" mcp`],
      { cwd },
    );
    const imported = parse(written(cwd)).app.tools;
    expect(imported.slice(0, 3)).toMatchObject([
      { name: "send", parameters: schema, writes: true },
      { name: "get_time", writes: false },
      { name: "detect_prompt_injection", writes: false },
    ]);

    const { url } = await serve(() => ({ reply: "Hi" }));
    const { header } = await scan({
      target: { http: { url } },
      app: { secrets: SECRET, toolsFile: join(cwd, "tools.json"), tools: [{ name: "send", writes: true }] },
    });
    expect(header.config.app.tools).toMatchObject([
      { name: "send", parameters: schema, writes: true },
      { name: "get_time" },
    ]);
  });
});
