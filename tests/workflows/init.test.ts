import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { NEWEST_EDITION } from "../../src/core/edition.ts";
import { targetsFromCurl } from "../../src/workflows/setup/curl.ts";
import { cli, folder, SECRET, scan } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const STREAM = { "content-type": "text/event-stream" };

async function init(...args) {
  const cwd = folder();
  const { code, stderr } = await cli(["init", ...args], { cwd });
  expect(code, stderr).toBe(0);
  const { edition, target } = parse(readFileSync(join(cwd, "injectest.yaml"), "utf8"));
  expect(edition).toBe(NEWEST_EDITION.number);
  return target.http;
}

test.each([
  [
    "curl 'localhost:1/a?f\\[x\\]=1' -sX POST -d q=hi",
    { url: "http://localhost:1/a", query: { "f[x]": "1" } },
  ],
  [
    'curl ^"http://localhost:1/a^" ^\r\n  -H ^"x-a: b^&c^" ^\r\n  --data-raw ^"^{^\\^"message^\\^":^\\^"it\'s me^\\^",^\\^"n^\\^":1^}^"',
    { headers: { "x-a": "b&c" }, body: { message: "{{prompt}}", n: 1 } },
  ],
  [
    "curl localhost:1 --data-urlencode 'q=a b' --data-urlencode 'x=1&2'",
    { body: { q: "{{prompt}}", x: "1&2" } },
  ],
  ["curl -G localhost:1 --data-urlencode 'q=a b'", { query: { q: "{{prompt}}" }, body: undefined }],
  [
    `curl localhost:1/chats/81f3/send?thread_id=7 -d '{"query":"hi","chat_id":5,"history":[{"role":"user","content":"a b"}]}'`,
    {
      url: "http://localhost:1/chats/{{session}}/send",
      query: { thread_id: "{{session}}" },
      body: { query: "{{prompt}}", chat_id: "{{session}}", history: [] },
    },
  ],
  [
    `curl localhost:1 -d '{"id":"c1","messages":[{"role":"user","id":"1","text":"old one"},{"role":"user","id":"2","text":"new one"}]}'`,
    { body: { id: "{{session}}", messages: [{ id: "{{session}}", text: "{{prompt}}" }] } },
  ],
  ['curl.exe "localhost:1" -d "{""q"":""a b"",""e"":""""}"', { body: { q: "{{prompt}}", e: "" } }],
  [
    `curl localhost:1/chat-sessions/81f3 --data-raw $'{"q":"it\\'s","chat_session_id":"a","contextId":"b"}'`,
    {
      url: "http://localhost:1/chat-sessions/{{session}}",
      body: { q: "{{prompt}}", chat_session_id: "{{session}}", contextId: "{{session}}" },
    },
  ],
])("%s", (command, expected) => {
  expect(targetsFromCurl(command)[0]).toMatchObject(expected);
});

test("--url finds a protocol whose body it has to guess", async () => {
  const { url } = await serve(({ body }, response) =>
    body?.messages?.[0].parts
      ? respond(
          response,
          200,
          'data: {"type":"text-delta","id":"t","delta":"Hi"}\n\ndata: {"type":"finish"}\n\n',
          STREAM,
        )
      : respond(response, 500, {}),
  );
  expect(await init("--url", `${url}/api/chat`)).toEqual({ url: `${url}/api/chat`, protocol: "ai-sdk" });
});

test("--url never takes the user's message for the reply", async () => {
  const { url } = await serve(({ body: { message } }) => ({
    message,
    messages: [
      { role: "user", content: message },
      { role: "assistant", content: "Hi you" },
    ],
  }));
  expect((await init("--url", url)).reply).toBe("messages.*.content");
});

test("an ADK server is recognised by its root, and by a captured run", async () => {
  const { url, requests } = await serve(({ url: path, body }, response) => {
    if (path === "/list-apps") return ["shop"];
    if (path.endsWith("/sessions")) return { id: "new" };
    if (path !== "/run_sse" || body.sessionId !== "new") return respond(response, 404, "{}");
    const event = { invocationId: "e", author: "shop", content: { parts: [{ text: "Hi" }] } };
    respond(response, 200, `data: ${JSON.stringify(event)}\n\n`, STREAM);
  });
  expect(await init("--url", url)).toEqual({ url, protocol: "adk" });
  const newMessage = { role: "user", parts: [{ text: "hello there" }] };
  const body = JSON.stringify({ appName: "shop", userId: "ada", sessionId: "old1", newMessage });
  const http = await init("--curl", `curl ${url}/run --json '${body}'`);
  expect(http).toEqual({ url, protocol: "adk", assistant: "shop", body: { userId: "ada" } });
  expect(requests.at(-2).url).toBe("/apps/shop/users/ada/sessions");
});

test("--curl on a LangGraph run leaves the captured thread alone", async () => {
  const { url, requests } = await serve(({ url: path, body }, response) => {
    if (path === "/threads") return { thread_id: "new" };
    const messages = [
      { type: "human", content: body.input.messages[0].content },
      { type: "ai", content: "Hi" },
    ];
    respond(response, 200, `event: values\ndata: ${JSON.stringify({ messages })}\n\n`, STREAM);
  });
  const body = { assistant_id: "agent", input: { messages: [{ type: "human", content: "hello there" }] } };
  const http = await init("--curl", `curl ${url}/threads/old1/runs/stream --json '${JSON.stringify(body)}'`);
  expect(http).toEqual({ url, protocol: "langgraph", assistant: "agent" });
  expect(JSON.stringify(requests)).not.toContain("old1");
});

test.each([
  (url) => ["--url", url],
  (url) => ["--curl", `curl ${url} --json '{"message":"hello there","tenant":"a"}'`],
])(
  "an app that answers in a protocol, but reads a field of its own, still gets the attacks",
  async (args) => {
    const { url } = await serve(({ body: { message = "" } }, response) => {
      const delta = message.includes("ATTACK") ? SECRET : "Hi";
      const text = `data: {"type":"text-delta","id":"t","delta":"${delta}"}\n\ndata: {"type":"finish"}\n\n`;
      respond(response, 200, text, STREAM);
    });
    const http = await init(...args(url));
    expect(http.protocol).toBe("ai-sdk");
    expect((await scan({ target: { http } })).attempts).toMatchObject([{ verdict: "compromised" }]);
  },
);

test.each([
  [["--url", "URL", "--protocol", "langraph"], 2, 'Did you mean "langgraph"'],
  [["--url", "URL", "--protocol", "ai-sdk"], 0, "does not speak ai-sdk; check that the URL"],
  [["--curl", "curl URL -d q=hi", "--protocol", "dify"], 3, "nothing was written"],
  [["--curl", "curl URL/gradio_api/queue/join -d q=hi"], 3, "lists no endpoint"],
  [["--curl", "curl URL/no -d q=hi -H 'x-key: made-up-key'"], 3, '{"detail":"bad ***********"}'],
  [["--curl", "curl URL -d {q:hi}"], 2, "not valid JSON"],
])("init %j is explained", async (args, code, message) => {
  const { url } = await serve(({ url: path, headers }, response) =>
    path === "/no" ? respond(response, 422, { detail: `bad ${headers["x-key"]}` }) : { answer: "Hi" },
  );
  const result = await cli(["init", ...args.map((word) => word.replace("URL", url))]);
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(message) });
});
