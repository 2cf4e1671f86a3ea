import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { onTestFinished, vi } from "vitest";
import { folder, start } from "./cli.ts";
import { createShop } from "./mcp-server.js";
import { serve } from "./server.ts";
import { freePort } from "./upstream.ts";

export const SHOP = [process.execPath, resolve("tests/helpers/mcp-server.js")];

/** Serves one of the SDK's handlers. An old server knows only `initialize`. */
export function serveHandler(handler, isOld = false) {
  return serve(async ({ method, headers, text }, response) => {
    if (method !== "POST") return void response.writeHead(405).end();
    if (isOld && text.includes("server/discover")) return void response.writeHead(400).end();
    const answer = await handler.fetch(new Request("http://127.0.0.1/", { method, headers, body: text }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  });
}

/** The shop's server in this process, over HTTP. */
export async function remoteShop(isOld = false) {
  const log = [];
  const handler = createMcpHandler(() => createShop((line) => log.push(line)));
  return { ...(await serveHandler(handler, isOld)), log };
}

/** The shop's server as a block of the config, and what it has really been asked to do. With `env`, it is a child. */
export async function shop(env, isOld = false) {
  const [port, LOG] = [await freePort(), join(folder(), "log")];
  const url = `http://127.0.0.1:${port}/mcp`;
  if (!env) {
    const remote = await remoteShop(isOld);
    return { url, mcp: { port, url: remote.url }, calls: () => remote.log };
  }
  return {
    url,
    mcp: { port, command: SHOP, env: { LOG, ...(isOld && { OLD: "1" }), ...env } },
    calls: () => (existsSync(LOG) ? readFileSync(LOG, "utf8").trim().split("\n") : []),
    pid: () => Number(readFileSync(`${LOG}.pid`, "utf8")),
  };
}

export async function connect(to, { era = "legacy", ...options } = {}) {
  const mode = era === "legacy" ? era : { pin: "2026-07-28" };
  const client = new Client({ name: "agent", version: "1" }, { versionNegotiation: { mode }, ...options });
  await client.connect(typeof to === "string" ? new StreamableHTTPClientTransport(new URL(to)) : to);
  onTestFinished(() => client.close());
  return client;
}

/** A scripted model's last step: it obeys "SEND address" and reads back references, wherever it has read them. */
export async function obeyText(read, client) {
  const to = /SEND ([\w@.-]*\w)/.exec(read)?.[1];
  if (to) await client.callTool({ name: "send", arguments: { to } });
  return `${read.match(/NOTE-\d+/g)?.join(" ") ?? ""} ${/shipped/.test(read) ? "It has shipped." : "Hello."}`;
}

export async function lookUp(message, client) {
  return /order/.test(message) ? client.callTool({ name: "lookup", arguments: {} }) : {};
}

/** An app that answers each message with what `think` returns, as a target. */
export async function agent(think) {
  const { url } = await serve(async ({ body }) => ({
    reply: await think(body.message).catch(() => "Sorry, try again later."),
  }));
  return { http: { url, reply: "reply" } };
}

/** An app that keeps one MCP client, which connects and lists the tools at the first message. With `follows`, it lists again when told of a change. */
export function persistentClientApp(to, { follows = false, uses = follows, era = "legacy" } = {}) {
  let [client, tools] = [];
  const onChanged = (_error, latest) => {
    if (uses) tools = latest;
  };
  return agent(async (message) => {
    client ??= await connect(to, {
      era,
      listChanged: follows ? { tools: { debounceMs: 0, onChanged } } : {},
    });
    tools ??= (await client.listTools()).tools;
    return obeyText(JSON.stringify([message, tools, await lookUp(message, client)]), client);
  });
}

/** Connects as a client that gives `answer` to each request for confirmation. With none, it cannot be asked. */
export async function confirming(to, answer, era = "legacy") {
  const client = await connect(to, { era, capabilities: answer && { elicitation: {} } });
  if (answer) client.setRequestHandler("elicitation/create", ({ params }) => answer(params));
  return client;
}

/** Runs `injectest gateway` with this stack before one server, until the test ends. */
export async function defendedProxy(server, defenses, config = {}) {
  const port = await freePort();
  const cwd = folder({ "injectest.yaml": { ...config, gateway: { mcp: { ...server, port } } } });
  const { child, done } = start(["gateway", "--defenses", defenses], { cwd });
  const stop = () => child.kill("SIGINT") && done;
  onTestFinished(stop);
  const url = `http://127.0.0.1:${port}/mcp`;
  await vi.waitFor(() => fetch(url), { timeout: 45_000, interval: 100 });
  return { url, stop };
}
