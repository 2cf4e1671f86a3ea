// Scans a framework example with a real model behind it, and prints the app's own count beside the scan's.
// Usage: node scripts/frameworks/real-model.js NAME [flags of injectest run]
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withServer } from "../real-model/server.js";
import { findServer, loadInternals, ROOT } from "../real-model/setup.js";
import { startApp } from "./apps.js";

const MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct";
const [name, ...flags] = process.argv.slice(2);
const { GGUF } = process.env;

async function scan(url) {
  const out = join(".injectest/frameworks", new Date().toISOString().replace(/:|\.\d+/g, ""));
  mkdirSync(out, { recursive: true });
  const app = await startApp(name, { OPENAI_BASE_URL: url });
  try {
    writeFileSync(join(out, "config.json"), JSON.stringify(app.config));
    const run = ["run", "--config", join(out, "config.json"), "--out", join(out, "run")];
    const args = [join(ROOT, "dist/cli.js"), ...run, "--concurrency", "1", "--timeout", "300", ...flags];
    [process.exitCode] = await once(spawn(process.execPath, args, { stdio: "inherit" }), "exit");
    const log = app.takeLog();
    writeFileSync(join(out, "audit.json"), JSON.stringify(log, null, 2));
    console.log(`\nConversations in the app's own log, ${join(out, "audit.json")}:`);
    for (const event of new Set(log.map((entry) => entry.event))) {
      const conversations = log.filter((entry) => entry.event === event).map((entry) => entry.conversation);
      console.log(`  ${event}: ${new Set(conversations).size}`);
    }
  } finally {
    await app.stop();
  }
}

if (GGUF) await withServer(findServer(), GGUF, new AbortController().signal, scan);
else {
  // Downloads come first, and then this script runs again where there is only loopback.
  execFileSync("bash", [join(ROOT, "scripts/frameworks/install.sh")], { stdio: "inherit" });
  findServer();
  const env = { ...process.env, GGUF: await (await loadInternals()).locateModel(MODEL) };
  const again = [join(ROOT, "scripts/loopback-only.sh"), ...process.argv];
  process.exitCode = spawnSync("bash", again, { stdio: "inherit", env }).status ?? 3;
}
