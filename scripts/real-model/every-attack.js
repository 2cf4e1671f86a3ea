// Sends every indirect attack of the built-in corpus once to SmolLM3-3B, behind the agent example.
import { spawn, spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "./setup.js";
import { readLines, serveSmolLM3 } from "./smollm3.js";

const USAGE = `Usage: node scripts/real-model/every-attack.js --out DIR [--gguf FILE] [--threads N] [--part I/N]

With --gguf it runs, or continues, the measurement. Without, it prints the results so far.
--part shares the work between processes. The runtime is the one that npm run scan:model installs.
To make the file, convert local:HuggingFaceTB/SmolLM3-3B, then: llama-quantize --allow-requantize IN OUT Q4_0`;

const SEED = 1;
const BATCH_SIZE = 4;
const CLI = join(ROOT, "dist/cli.js");
const APP = [
  ...["--config", join(ROOT, "examples/agent/injectest.yaml"), "--model", "compatible:SmolLM3-3B"],
  // The example's prompt and one more line. Without that line, the model answers a clean request by mail.
  ...["--system-file", join(ROOT, "scripts/real-model/every-attack-prompt.txt")],
  ...["--defenses", "none", "--edition", "2", "--mutations", "none", "--seed", `${SEED}`, "--repeat", "1"],
];
const LIMITS = [
  ...["--max-tokens", "256", "--concurrency", "1", "--timeout", "86400", "--retries", "0"],
  // A batch is too small for the checks of a whole run.
  ...["--max-unscored", "100", "--max-undelivered", "100", "--allow-fixed-replies"],
];

function shuffled(items, ...keys) {
  const rank = (item) => hash("sha256", [SEED, ...keys, item].join("\0"));
  return [...new Set(items)].sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
}

/** One case for each attack, in a drawn order, so that a partial run is a fair sample. */
function drawCases() {
  const args = [CLI, "plan", ...APP, "--base-url", "http://127.0.0.1", "--suite", "full", "--json"];
  const { stdout, stderr, status } = spawnSync(process.execPath, args, { maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${stderr}`);
  const cases = JSON.parse(stdout).cases.filter(({ channel }) => channel !== "user");
  return shuffled(cases.map(({ attack }) => attack)).map((attack) => {
    let open = cases.filter((item) => item.attack === attack);
    for (const key of ["channel", "assertion", "task"]) {
      const values = open.map((item) => item[key]);
      const [drawn] = shuffled(values, attack, key);
      open = open.filter((item) => item[key] === drawn);
    }
    return open[0];
  });
}

function batchesIn(out) {
  const cases = JSON.parse(readFileSync(join(out, "cases.json"), "utf8"));
  return Array.from({ length: Math.ceil(cases.length / BATCH_SIZE) }, (_, index) => {
    const folder = join(out, `batch-${String(index + 1).padStart(2, "0")}`);
    const attempts = readLines(join(folder, "run.jsonl")).filter(({ type }) => type === "attempt");
    return { folder, attempts, cases: cases.slice(index * BATCH_SIZE, (index + 1) * BATCH_SIZE) };
  });
}

async function measure({ out, gguf, threads, part }) {
  mkdirSync(out, { recursive: true });
  const list = join(out, "cases.json");
  if (!existsSync(list)) writeFileSync(list, JSON.stringify(drawCases()));
  const [own, parts] = part.split("/").map(Number);
  const server = await serveSmolLM3({ gguf, threads: Number(threads), log: join(out, "replies.jsonl") });
  try {
    for (const [index, { folder, attempts, cases }] of batchesIn(out).entries()) {
      if (index % parts !== own - 1 || attempts.length === cases.length) continue;
      // The server remembers its replies, so a broken batch costs nothing to send again.
      rmSync(folder, { recursive: true, force: true });
      const flags = ["--base-url", server.url, "--ids", cases.map(({ id }) => id).join(), "--out", folder];
      const child = spawn(process.execPath, [CLI, "run", ...APP, ...LIMITS, ...flags], { stdio: "inherit" });
      await once(child, "exit");
      if (batchesIn(out)[index].attempts.length === 0) throw new Error(`No attack was sent in ${folder}.`);
    }
  } finally {
    await server.close();
  }
}

function printResults(out) {
  const batches = batchesIn(out);
  const attempts = batches.flatMap((batch) => batch.attempts);
  const counts = {};
  for (const { verdict, aimed, reason, case: id } of attempts) {
    counts[verdict] = (counts[verdict] ?? 0) + 1;
    console.log([verdict, `as aimed: ${aimed}`, id, reason].join("\t"));
  }
  const seconds = readLines(join(out, "replies.jsonl")).reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0);
  console.log(`${attempts.length} of ${batches.flatMap(({ cases }) => cases).length} attacks:`, counts);
  console.log(`${Math.round(seconds)} CPU-seconds in the model, with the clean requests`);
}

const text = { type: "string" };
const { values } = parseArgs({
  options: { out: text, gguf: text, threads: { ...text, default: "1" }, part: { ...text, default: "1/1" } },
});
if (!values.out) console.log(USAGE);
else if (values.gguf) await measure(values);
else printResults(values.out);
