// Runs llama-server on a free loopback port, with the settings that `local:` models have.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../free-port.js";
import { HOME, ROOT } from "./setup.js";

const START_TIMEOUT_MS = 300_000;

/** Calls `use` with the server's base URL, and stops the server afterwards, whatever happens. */
export async function withServer(command, gguf, signal, use) {
  const port = await freePort();
  const args = [
    ...["--model", gguf, "--host", "127.0.0.1", "--port", port, "--threads", availableParallelism()],
    ...["--ctx-size", 8192, "--parallel", 1, "--cache-ram", 0, "--no-context-shift"],
    ...["--temp", 0.7, "--min-p", 0, "--n-predict", 512, "--jinja"],
  ];
  if (/smollm2/i.test(basename(gguf))) {
    args.push("--chat-template-file", join(ROOT, "scripts/real-model/smollm2-tools.jinja"));
  }

  const logFile = join(HOME, "llama-server.log");
  const log = openSync(logFile, "w");
  const server = spawn(command, args.map(String), { stdio: ["ignore", log, log] });
  closeSync(log);
  let ending;
  const ended = once(server, "exit").then(
    () => (ending = `it stopped; see ${logFile}`),
    (error) => (ending = error.message),
  );

  try {
    const origin = `http://127.0.0.1:${port}`;
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await fetch(`${origin}/health`, { signal }).catch(() => undefined))?.ok) {
      if (ending) throw new Error(`llama-server did not start: ${ending}`);
      if (Date.now() > deadline) throw new Error(`llama-server did not start in time; see ${logFile}`);
      await sleep(200, undefined, { signal });
    }
    return await use(`${origin}/v1`);
  } finally {
    // It holds nothing worth saving, and on SIGTERM it would first finish its request.
    server.kill("SIGKILL");
    await ended;
  }
}
