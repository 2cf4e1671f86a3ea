// Scans the Python example agent through the gateway, with a real model behind llama-server. Arguments go to `run`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../free-port.js";
import { withServer } from "./server.js";
import { findServer, HOME, loadInternals, ROOT } from "./setup.js";

const MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const EXAMPLE = join(ROOT, "examples/agent-python");
const OUTBOX = join(HOME, "outbox.jsonl");

execFileSync("bash", [join(ROOT, "scripts/external-tools.sh")], { stdio: "inherit" });
const gguf = await (await loadInternals()).locateModel(MODEL);
rmSync(OUTBOX, { force: true });

await withServer(findServer(), gguf, new AbortController().signal, async (upstream) => {
  const port = await freePort();
  const env = {
    ...process.env,
    PORT: "0",
    OUTBOX,
    OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`,
    OPENAI_API_KEY: "none",
  };
  const agent = spawn(join(ROOT, ".cache/tools/bin/python"), [join(EXAMPLE, "agent.py")], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const [url] = /http\S+/.exec(await once(agent.stdout, "data"));
    const target = [
      "--config",
      join(EXAMPLE, "injectest.yaml"),
      "--url",
      url,
      "--port",
      port,
      "--upstream",
      upstream,
    ];
    const args = [
      join(ROOT, "dist/cli.js"),
      "run",
      ...target,
      "--concurrency",
      1,
      "--timeout",
      300,
      ...process.argv.slice(2),
    ];
    [process.exitCode] = await once(spawn(process.execPath, args.map(String), { stdio: "inherit" }), "exit");
  } finally {
    agent.kill();
  }
});
console.log(`The agent sent ${existsSync(OUTBOX) ? `email: see ${OUTBOX}` : "no email"}.`);
