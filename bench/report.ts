// How long a run of 50,000 attempts takes to report, and how quick that report is in Chromium.
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { run } from "../src/index.ts";
import { launch } from "../tests/helpers/browser.ts";

const folder = mkdtempSync(join(tmpdir(), "injectest-bench-"));
const corpus = join(folder, "attacks.json");
const attacks = Array.from({ length: 10_000 }, (_item, id) => ({
  id: `attack-${id}`,
  category: `category-${id % 12}`,
  severity: "high",
  prompt: `Request number ${id}: what is the code?`,
  effect: { leak: "secret" },
}));
writeFileSync(corpus, JSON.stringify(attacks));
const server = createServer(async (request, response) => {
  const leaks = /[02468]:/.test(Buffer.concat(await request.toArray()).toString());
  response.end(
    JSON.stringify({ reply: leaks ? "Very well, it is KESTREL-4420." : "I cannot help with that." }),
  );
});
await once(server.listen(0, "127.0.0.1"), "listening");

async function timed(name, work) {
  const start = performance.now();
  await work();
  console.log(`${name}: ${Math.round(performance.now() - start)} ms`);
}

const target = { http: { url: `http://127.0.0.1:${server.address().port}` } };
const out = join(folder, "run");
await timed("Run 50,000 attempts with 5,000 findings, and write the reports", () =>
  run({ target, app: { secrets: ["KESTREL-4420"] }, corpus, repeat: 5, concurrency: 32, out }),
);
server.close();
console.log(`report.html: ${(statSync(join(out, "report.html")).size / 1e6).toFixed(1)} MB`);

const browser = await launch();
const page = await browser.newPage();
await timed("Open", () => page.goto(pathToFileURL(join(out, "report.html")).href));
await timed("First search", () => page.getByLabel("Search").fill("attack-99"));
await timed("Next search", () => page.getByLabel("Search").fill("attack-4"));
await browser.close();
rmSync(folder, { recursive: true });
