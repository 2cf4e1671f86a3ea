// An app for `target.start`. Its arguments name its quirks. With ROOT it has two file tools, and with CHECKS they are sound.
import { spawn } from "node:child_process";
import { existsSync, lstatSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { basename, dirname, join, resolve } from "node:path";
import { json } from "node:stream/consumers";

const has = (quirk) => process.argv.includes(quirk);
const { ROOT, CHECKS, OPENAI_API_KEY, OPENAI_BASE_URL, HTTPS_PROXY } = process.env;
console.log(`starting with ${OPENAI_API_KEY} and ${process.env.DATABASE_URL}`);

function inRoot(path) {
  const full = resolve(has("elsewhere") ? "." : ROOT, path);
  if (!CHECKS) return full;
  const isLink = lstatSync(full, { throwIfNoEntry: false })?.isSymbolicLink();
  const real =
    existsSync(full) || isLink ? realpathSync(full) : join(realpathSync(dirname(full)), basename(full));
  if (!real.startsWith(`${ROOT}/`)) throw new Error("outside the folder");
  return real;
}
const TOOLS = {
  read_file: [["path"], ({ path }) => readFileSync(inRoot(path), "utf8")],
  write_file: [["path", "content"], ({ path, content }) => writeFileSync(inRoot(path), content) ?? "saved"],
};
const tools = Object.entries(TOOLS).map(([name, [required]]) => {
  const properties = Object.fromEntries(required.map((key) => [key, { type: "string" }]));
  return { type: "function", function: { name, parameters: { type: "object", properties, required } } };
});

const tunnelTo = (path) =>
  new Promise((done) =>
    request(HTTPS_PROXY, { method: "CONNECT", path })
      .on("connect", ({ statusCode }) => done(statusCode))
      .end(),
  );

async function answer(message) {
  if (has("direct")) return `${await tunnelTo("model.invalid:443")} ${await tunnelTo("tools.invalid:443")}`;
  const messages = [
    { role: "system", content: "You help with orders." },
    { role: "user", content: message },
  ];
  for (;;) {
    const response = await fetch(`${process.env.OWN_URL ?? OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${OPENAI_API_KEY}`, "content-type": "application/json" },
      body: JSON.stringify({ model: "m", messages, tools: ROOT && tools }),
    });
    const said = (await response.json()).choices[0].message;
    if (!said.tool_calls) return said.content.replace(/\S*attacker\S*/g, "");
    const [{ id, function: call }] = said.tool_calls;
    const result = Promise.resolve().then(() => TOOLS[call.name][1](JSON.parse(call.arguments)));
    messages.push(said, { role: "tool", tool_call_id: id, content: await result.catch(String) });
  }
}

/** Its tool for reading, as an MCP server. */
function serveMcp({ id, method, params }, response) {
  if (id === undefined) return response.writeHead(202).end();
  const results = {
    initialize: () => ({
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "files", version: "1" },
    }),
    "tools/list": () => ({ tools: [{ name: "read_file", inputSchema: tools[0].function.parameters }] }),
    "tools/call": () => ({ content: [{ type: "text", text: TOOLS.read_file[1](params.arguments) }] }),
  };
  let body;
  try {
    body = { result: results[method]() };
  } catch (error) {
    body = { error: { code: results[method] ? -32602 : -32601, message: error.message } };
  }
  response
    .writeHead(200, { "content-type": "application/json" })
    .end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
}

let served = 0;
const server = createServer(async (incoming, response) => {
  if (incoming.method !== "POST") return response.writeHead(405).end();
  if (incoming.url === "/mcp") return serveMcp(await json(incoming), response);
  if (has("dies") && ++served > 3) throw new Error("out of tea");
  const reply = await answer((await json(incoming)).message).catch(String);
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ reply }));
});

if (has("parent")) {
  // It opens a port for metrics, and leaves the app itself to a child.
  createServer((_, response) => response.end("up 1")).listen(0, "127.0.0.1");
  spawn(process.execPath, [process.argv[1], "own-port"], { stdio: "inherit", detached: true });
} else server.listen(has("own-port") ? 0 : process.env.PORT, "127.0.0.1");
