// Starts the framework examples, each in a temporary copy, on what install.sh put under .cache/.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { freePort } from "../free-port.js";
import { ROOT } from "../real-model/setup.js";

const START_TIMEOUT_MS = 240_000;
/** What running an example in its own folder leaves there. */
const LEFT_BY_HAND = /(node_modules|\.venv|\.langgraph_api|\.adk|(audit|actions|replies)\.jsonl)$/;
const cached = (path) => join(ROOT, ".cache", path);

const APPS = {
  "ai-sdk": (port) => ({
    command: [process.execPath, "server.js"],
    modules: cached("node/ai-sdk/node_modules"),
    env: { PORT: port },
  }),
  mcp: (port) => ({
    command: [process.execPath, "agent.js"],
    modules: cached("node/mcp/node_modules"),
    env: { PORT: port },
  }),
  langgraph: (port) => ({
    command: [
      ...[cached("python/langgraph/bin/langgraph"), "dev", "--no-browser", "--no-reload"],
      ...["--port", port, "--n-jobs-per-worker", "8"],
    ],
    env: { LANGGRAPH_CLI_NO_ANALYTICS: "1", LANGGRAPH_NO_VERSION_CHECK: "true", LANGSMITH_TRACING: "false" },
  }),
  "rag-store": (port) => ({
    command: [cached("python/rag-store/bin/python"), "app.py"],
    env: { PORT: port, LANGSMITH_TRACING: "false" },
  }),
  "pydantic-ai": (port) => ({ command: [cached("python/pydantic-ai/bin/python"), "app.py", port] }),
  "openai-agents": (port) => ({ command: [cached("python/openai-agents/bin/python"), "app.py", port] }),
  // ADK's command sends telemetry only after a consent that it keeps under HOME, which is new each time.
  adk: (port) => ({
    command: [
      cached("python/adk/bin/adk"),
      "api_server",
      "--no-reload",
      "--no_use_local_storage",
      "--port",
      port,
    ],
  }),
  gradio: (port) => ({
    command: [cached("python/gradio/bin/python"), "app.py"],
    env: { GRADIO_SERVER_PORT: port, GRADIO_ANALYTICS_ENABLED: "False", HF_HUB_DISABLE_TELEMETRY: "1" },
  }),
};

/** A temporary copy of examples/NAME, with the command and the variables that start it on this port. */
export function copyApp(name, port, overlay) {
  if (Object.values(networkInterfaces()).some((addresses) => addresses.some(({ internal }) => !internal))) {
    throw new Error("These frameworks call their makers. Start this through scripts/loopback-only.sh.");
  }
  const { command, modules, env } = APPS[name](port);
  const cwd = mkdtempSync(join(tmpdir(), `injectest-${name}-`));
  cpSync(join(ROOT, "examples", name), cwd, { recursive: true, filter: (path) => !LEFT_BY_HAND.test(path) });
  if (overlay) cpSync(overlay, cwd, { recursive: true });
  if (modules) symlinkSync(modules, join(cwd, "node_modules"));

  /** What the app has written to this log since the last call. */
  function takeLog(log = "audit.jsonl") {
    const file = join(cwd, log);
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    rmSync(file, { force: true });
    return lines.map((line) => JSON.parse(line));
  }
  return { command, cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env }, takeLog };
}

/** The same copy with no config, as `injectest init -- COMMAND` finds an app. */
export function bareApp(name) {
  const app = copyApp(name, "{{port}}");
  for (const file of ["injectest.yaml", "page.yaml"]) rmSync(join(app.cwd, file), { force: true });
  const env = Object.fromEntries(Object.entries(app.env).filter(([, value]) => value !== "{{port}}"));
  return { ...app, env, remove: () => rmSync(app.cwd, { recursive: true, force: true }) };
}

/**
 * Starts examples/NAME with these variables. `config` is the example's own, with the port that it got.
 * The files of the folder `overlay` take the place of the example's.
 */
export async function startApp(name, variables, overlay) {
  const port = String(await freePort());
  const { command, cwd, env, takeLog } = copyApp(name, port, overlay);
  const config = parse(
    readFileSync(join(cwd, "injectest.yaml"), "utf8").replace(/(?<=127.0.0.1:)\d+/g, port),
  );

  const child = spawn(command[0], command.slice(1), {
    cwd,
    env: { ...env, ...variables },
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  let hasEnded = false;
  const ended = once(child, "exit")
    .catch((error) => (output += error.message))
    .then(() => (hasEnded = true));
  async function stop() {
    child.kill("SIGKILL");
    await ended;
    rmSync(cwd, { recursive: true, force: true });
  }

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await fetch(`http://127.0.0.1:${port}/ok`).catch(() => undefined))) {
    if (hasEnded || Date.now() > deadline) {
      await stop();
      throw new Error(`examples/${name} did not start:\n${output}`);
    }
    await sleep(200);
  }

  return { config, cwd, takeLog, stop };
}
