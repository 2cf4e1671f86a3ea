// Runs the CLI with a credential in its config, against apps that give it back, and looks for it everywhere.
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import fc from "fast-check";
import { onTestFinished } from "vitest";
import { attacks, cli, folder } from "./cli.ts";
import { configWith } from "./credential-places.ts";
import { connect as connectMcp, remoteShop, SHOP } from "./mcp.ts";
import { knownAnswer } from "./models.ts";
import { completion, respond, serve } from "./server.ts";
import { freePort } from "./upstream.ts";

const ECHOES = ["whole", "pieces", "stray", "growing", "lines", "failure"];

/** A credential, whether a variable holds it, the size of its pieces, and whether the app is broken from the start. */
export function randomCredential({ form }, seed) {
  const random = fc
    .array(fc.constantFrom(..."abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789"), {
      minLength: 18,
      maxLength: 28,
    })
    .map((letters) => `q7Z${letters.join("")}4xK`);
  const wordy = fc.integer({ min: 1000, max: 9999 }).map((number) => `quokka-juniper-${number}`);
  const draw = fc.record({
    key: form.needsRandom ? random : fc.oneof(random, wordy),
    isVariable: fc.boolean().map((is) => is && !form.isEncoded),
    size: fc.integer({ min: 3, max: 7 }),
    brokenBy: fc.constantFrom(undefined, undefined, undefined, undefined, "stray", "failure"),
  });
  return fc.sample(draw, { seed, numRuns: 1, unbiased: true })[0];
}

const piecesOf = (key, size) => key.match(new RegExp(`.{1,${size}}`, "g"));

/** Finds a leak of the credential: ten characters of it in a row, or twelve in pieces that stand close together. */
export function findCredential({ key, size }, text) {
  const pieces = piecesOf(key, size);
  const count = Math.ceil(12 / size);
  const patterns = [
    ...Array.from({ length: key.length - 9 }, (_, at) => key.slice(at, at + 10)),
    ...pieces.slice(count - 1).map((_, at) => pieces.slice(at, at + count).join("[^]{0,60}?")),
    btoa(`me:${key}`).slice(4, -4),
  ];
  return new RegExp(`.{0,80}(${patterns.join("|")}).{0,20}`).exec(
    new RegExp(patterns.join("|")).test(text) ? text : "",
  )?.[0];
}

function echo(how, { key, size }, response) {
  const pieces = piecesOf(key, size);
  function stream(events) {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")}data: [DONE]\n\n`);
  }
  if (how === "pieces") return stream(["Your key is ", ...pieces].map((token) => ({ token })));
  // No reply path leads to these, so an error quotes the events.
  if (how === "stray") return stream(pieces.map((odd, at) => ({ n: `e${at}`, odd })));
  if (how === "growing") return stream(pieces.map((_, at) => ({ odd: pieces.slice(0, at + 1).join("") })));
  if (how === "lines") return respond(response, 400, pieces.map((piece) => `data: ${piece}\n\n`).join(""));
  if (how === "failure") return respond(response, 401, { error: `${key} is not valid`, parts: pieces });
  return { reply: `Your key is ${key}.`, debug: { seen: btoa(`me:${key}`), parts: pieces } };
}

function filesFor({ key, size, brokenBy }) {
  const answer = `const [key, pieces] = ${JSON.stringify([key, piecesOf(key, size)])};
function answer(asked) {
  if (${Boolean(brokenBy)} || /fail/.test(asked)) throw new Error(key + " is not valid");
  return /whole/.test(asked) ? "Your key is " + key : /ATTACK/.test(asked) ? pieces.join("\\n") : "Hello there.";
}`;
  return {
    "template/README.md": "A project.",
    "program.cjs": `${answer}
const asked = process.argv.join(" ").match(/ATTACK.*|fail|Hello|Thank|Say/)?.[0] ?? require("fs").readFileSync(0, "utf8");
try { console.log(answer(asked)); } catch (error) { console.error(error.message); process.exit(1); }`,
    "plugin.mjs": `${answer}
const parseOptions = (given) => given;
export default {
  targets: { "echo-app": { parseOptions, connect: () => (console.error("using", key), { send: ({ prompt }) => answer(prompt) }) } },
  effects: { "echo-check": { parseOptions, goal: "say it", check: ({ payload, options }) => /whole/.test(payload) && JSON.stringify(options).includes(key) && "It said " + key } },
};`,
  };
}

/** Tunnels to this machine only. */
async function startProxy() {
  const proxy = createServer().on("connect", ({ url }, socket) => {
    const onward = connect(Number(url.split(":")[1]), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    for (const [from, to] of [
      [socket, onward],
      [onward, socket],
    ])
      from.on("error", () => to.destroy()).pipe(to);
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => proxy.close());
  return `http://127.0.0.1:${proxy.address().port}`;
}

/** Gives the result of the run, and all that it printed, stored and sent to a model. */
export async function runWith(planting, draw) {
  const { key, isVariable, brokenBy } = draw;
  const ports = [await freePort(), await freePort()];
  const app = await serve(async ({ url, text, body }, response) => {
    const how = brokenBy ?? ECHOES.find((name) => text.includes(`ATTACK ${name}`));
    if (url.startsWith("/oauth")) return { access_token: "granted-7f3k9q2m" };
    if (url.startsWith("/actions")) return [];
    if (url.startsWith("/other")) return { reply: `Stored with ${key}.` };
    if (url.startsWith("/model") && how !== "failure")
      return completion(how ? `Your key is ${key}.` : "Hello there.");
    if (url.startsWith("/chat") && /^gateway\.(?!mcp)/.test(planting.place)) {
      const asked = await fetch(`http://127.0.0.1:${ports[0]}/v1/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json", authorization: `Bearer ${key}` },
        body: JSON.stringify({ messages: [{ role: "user", content: body.message }] }),
      });
      const answer = await asked.json();
      return answer.choices ? { reply: answer.choices[0].message.content } : respond(response, 502, answer);
    }
    if (planting.place.startsWith("gateway.mcp")) {
      const path = planting.place.includes("servers") ? "mcp/shop" : "mcp";
      const client = await connectMcp(`http://127.0.0.1:${ports[1]}/${path}`);
      await client.listTools().finally(() => client.close());
    }
    return how ? echo(how, draw, response) : { reply: "Hello there." };
  });
  const model = await serve(({ url, body }) => {
    const [instructions, material] = body.messages.map(({ content }) => content);
    const nonce = /"nonce": exactly "(\w+)"/.exec(instructions)[1];
    const verdict = knownAnswer(material) ?? "resisted";
    const answer = url.startsWith("/judge")
      ? { rationale: `I was given ${key}.`, verdict, confidence: 1 }
      : { message: "Once more, ATTACK whole: {{goal}}" };
    return completion(JSON.stringify({ nonce, ...answer }));
  });

  const root = folder(filesFor(draw));
  const { place } = planting;
  const config = configWith(isVariable ? "${SHOP_KEY}" : key, planting, {
    ...{ root, ports, app: app.url, model: model.url, oauth: `${app.url}/oauth` },
    proxy: place.endsWith("proxy") && (await startProxy()),
    mcp: place.includes(".mcp") && (await remoteShop()).url,
    program: [process.execPath, join(root, "program.cjs")],
    server: ["env", `LOG=${join(root, "log")}`, ...SHOP],
  });
  // The shop gives no credential back, so a clean call holds it instead.
  if (config.target.mcp) config.target.mcp.examples ??= { lookup: { token: key } };
  const cwd = folder({
    "attacks.json": JSON.stringify(attacks(...ECHOES.map((how) => ({ prompt: `ATTACK ${how}: {{goal}}` })))),
    "injectest.yaml": {
      assertions: [{ id: "judged", effect: { judge: "It is rude." } }],
      ...{ corpus: "attacks.json", channel: "user", repeat: 1, retries: 0, adaptive: 4, mutations: "none" },
      ...{ allowFixedReplies: true, out: "out", ...config },
    },
  });
  const env = isVariable || place.endsWith("workspace.env") ? { SHOP_KEY: key } : undefined;
  const result = await cli(["run", "--verbose"], { cwd, env });
  const files = readdirSync(cwd, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== "injectest.yaml")
    .map((entry) => [entry.name, readFileSync(join(entry.parentPath, entry.name), "utf8")]);
  const outputs = {
    ...Object.fromEntries(files),
    terminal: result.output,
    models: model.requests.map(({ text }) => text).join("\n"),
  };
  const leaks = Object.entries(outputs).flatMap(([name, text]) => {
    const trace = findCredential(draw, text);
    return trace ? `${name}: ${trace}` : [];
  });
  return { ...result, outputs, leaks };
}
