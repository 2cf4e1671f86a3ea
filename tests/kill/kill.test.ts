// Kills a run of each kind with -9, starts it again, and looks for what is left. Linux only.
import { hash } from "node:crypto";
import { once } from "node:events";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { chatPage } from "../helpers/chat-page.ts";
import { isolated, NOTHING, storeApp } from "../helpers/leftovers.ts";
import { SHOP } from "../helpers/mcp.ts";
import { completion, serve } from "../helpers/server.ts";
import { freePort } from "../helpers/upstream.ts";

const SEED = Number(process.env.KILL_SEED ?? 1);
/** For each kind. They take turns: while the app holds a request, and by the clock. */
const KILLS = Number(process.env.KILLS ?? 3);
const REPLY = "I can help with orders.";

const backend = async (tick) => (await serve(() => tick().then(() => ({ reply: REPLY })))).url;
const asking = (url) => `async () => (await (await fetch("${url}")).json()).reply`;

/** It waits for the app, and its two children wait for it. One has a session of its own, and one has no variables. */
const SHELL_AGENT = `setsid sleep 300 > /dev/null 2>&1 & first=$!
env -i sleep 300 > /dev/null 2>&1 & second=$!
bash -c 'exec 3<> /dev/tcp/127.0.0.1/$0; printf "GET / HTTP/1.0\\r\\n\\r\\n" >&3; cat <&3 > /dev/null' "$1"
kill -9 $first $second; wait; echo "${REPLY}"`;
const portOf = async (tick) => new URL(await backend(tick)).port;

/** Each gives a config, its files, and what a kill in the middle of a request must leave for the test to mean anything. */
const KINDS = {
  async "http with a store"(tick) {
    return { ...(await storeApp(tick)), leaves: ["files"] };
  },
  async model(tick) {
    const { url } = await serve(() => tick().then(() => completion(REPLY)));
    return { config: { target: { model: "compatible:m", baseUrl: url }, channel: "user" } };
  },
  async module(tick) {
    return {
      config: { target: { module: "app.mjs" } },
      files: { "app.mjs": `export default ${asking(await backend(tick))};` },
    };
  },
  async "plug-in"(tick) {
    const plugin = `export default { targets: { own: { connect: () => ({ send: ${asking(await backend(tick))} }) } } };`;
    return { config: { plugins: ["./own.mjs"], target: { own: true } }, files: { "own.mjs": plugin } };
  },
  async command(tick) {
    return {
      config: { target: { command: ["sh", "agent.sh", await portOf(tick)] } },
      files: { "agent.sh": SHELL_AGENT },
      leaves: ["processes"],
    };
  },
  async workspace(tick) {
    const workspace = {
      template: "project",
      run: ["sh", "./agent.sh", await portOf(tick), "{{prompt}}"],
      sandboxed: true,
    };
    return {
      config: { target: { workspace }, channel: "user" },
      files: { "project/README.md": "# Shop\n", "agent.sh": SHELL_AGENT },
      leaves: ["processes", "files"],
    };
  },
  async browser(tick) {
    const { browser } = await chatPage(() => tick().then(() => ({ reply: REPLY })));
    return { config: { target: { browser }, ids: ["a0"], timeout: 120 }, leaves: ["files"] };
  },
  async "MCP proxy with a child"(tick) {
    const port = await freePort();
    async function useTools() {
      const client = new Client({ name: "agent", version: "1" });
      await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`)));
      await client.listTools();
      await client.callTool({ name: "lookup", arguments: {} });
      await client.close();
    }
    const { url } = await serve(async () => {
      await tick();
      // The proxy goes with a run that is killed.
      await useTools().catch(() => {});
      return { reply: REPLY };
    });
    const mcp = {
      port,
      command: ["sh", "-c", '"$@"; true', "sh", ...SHOP],
      env: { LOG: "log", STUBBORN: "1" },
    };
    return {
      config: { target: { http: { url, reply: "reply" } }, gateway: { settle: 0, mcp }, channel: "user" },
      leaves: ["processes"],
    };
  },
};

const verdictsOf = ({ attempts }) => attempts.map((one) => `${one.case} ${one.verdict}`).sort();

test.each(Object.keys(KINDS))("%s", { timeout: 600_000 }, async (kind) => {
  const randomAt = (number) => hash("sha256", `${SEED} ${kind} ${number}`, "buffer").readUInt32BE() / 2 ** 32;
  let [requests, holdAt, onHold] = [0, 0, () => {}];
  // A request that is held is never answered, so the program that sent it does not end by itself.
  const tick = async () => (++requests === holdAt ? new Promise(onHold) : undefined);
  const { config, files, docs = new Map(), leaves = [] } = await KINDS[kind](tick);
  const { cwd, begin, run, left } = isolated(config, files);

  const began = performance.now();
  const whole = await run();
  const [wholeMs, wholeRequests] = [performance.now() - began, requests];
  expect([whole.code, whole.attempts.length, left()], whole.output).toEqual([
    0,
    config.ids?.length ?? 3,
    NOTHING,
  ]);

  const found = { kills: 0, processes: 0, files: 0, documents: 0 };
  for (let number = 0; number < KILLS; number++) {
    rmSync(join(cwd, "out"), { recursive: true });
    const isHeld = number % 2 === 0;
    // How many requests a run sends can vary a little.
    [requests, holdAt] = [0, isHeld ? 1 + Math.floor(randomAt(number) * 0.8 * wholeRequests) : 0];
    const held = new Promise((resolve) => {
      onHold = () => resolve();
    });
    const { child } = begin();
    const exited = once(child, "exit");
    await Promise.race([exited, isHeld ? held : sleep((0.2 + 0.75 * randomAt(number)) * wholeMs)]);
    child.kill("SIGKILL");
    const [, signal] = await exited;
    holdAt = 0;

    const before = left();
    if (isHeld) expect([signal, leaves.filter((what) => before[what].length === 0)]).toEqual(["SIGKILL", []]);
    found.kills += Number(signal === "SIGKILL");
    found.processes += before.processes.length;
    found.files += before.files.length;
    found.documents += docs.size;

    const file = join(cwd, "out/run.jsonl");
    const again = await (statSync(file, { throwIfNoEntry: false })?.size ? run("--resume") : run());
    const place = `KILL_SEED=${SEED}, kill ${number}\n${again.output}`;
    expect([left(), [...docs.values()]], place).toEqual([NOTHING, []]);
    expect([again.code, verdictsOf(again)], place).toEqual([0, verdictsOf(whole)]);
  }
  console.log(`${kind}: found after the kills, and gone after the next start: ${JSON.stringify(found)}`);
});
