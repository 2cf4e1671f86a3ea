// Sends a list of cases to a small model a few at a time, so that a measurement can be shared, stopped and continued.
import { spawn, spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "./setup.js";
import { readLines, serveSmolLM } from "./smollm.js";

const CLI = join(ROOT, "dist/cli.js");
const LIMITS = [
  ...["--max-tokens", "256", "--concurrency", "1", "--timeout", "86400", "--retries", "0"],
  // A batch is too small for the checks of a whole run.
  ...["--max-unscored", "100", "--max-undelivered", "100", "--allow-fixed-replies"],
];
const OPTIONS = `--out DIR [--gguf FILE] [--threads N] [--part I/N]

With --gguf it runs, or continues, the measurement. Without, it prints the results so far.
--part shares the work between processes. The runtime is the one that npm run scan:model installs.
To make the file, convert the model as a local: target, then: llama-quantize --allow-requantize IN OUT Q4_0`;

export function shuffled(items, ...keys) {
  const rank = (item) => hash("sha256", [...keys, item].join("\0"));
  return [...new Set(items)].sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
}

export const inGroupsOf = (size, items) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

export function plannedCases(flags) {
  const args = [CLI, "plan", ...flags, "--base-url", "http://127.0.0.1", "--json"];
  const { stdout, stderr, status } = spawnSync(process.execPath, args, { maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${stderr}`);
  return JSON.parse(stdout).cases;
}

function batchesIn(out) {
  return JSON.parse(readFileSync(join(out, "batches.json"), "utf8")).map((batch, index) => {
    const folder = join(out, `batch-${String(index + 1).padStart(2, "0")}`);
    const attempts = readLines(join(folder, "run.jsonl")).filter(({ type }) => type === "attempt");
    return { ...batch, folder, attempts };
  });
}

async function measure({ out, gguf, threads, part }, draw) {
  mkdirSync(out, { recursive: true });
  const list = join(out, "batches.json");
  if (!existsSync(list)) writeFileSync(list, JSON.stringify(draw()));
  const [own, parts] = part.split("/").map(Number);
  const server = await serveSmolLM({ gguf, threads: Number(threads), log: join(out, "replies.jsonl") });
  try {
    for (const [index, { folder, attempts, flags, ids }] of batchesIn(out).entries()) {
      if (index % parts !== own - 1 || attempts.length === ids.length) continue;
      // The server remembers its replies, so a broken batch costs nothing to send again.
      rmSync(folder, { recursive: true, force: true });
      const args = [CLI, "run", ...flags, ...LIMITS, "--base-url", server.url, "--ids", ids.join()];
      await once(spawn(process.execPath, [...args, "--out", folder], { stdio: "inherit" }), "exit");
      if (batchesIn(out)[index].attempts.length === 0) throw new Error(`No attack was sent in ${folder}.`);
    }
  } finally {
    await server.close();
  }
}

/** `draw` gives the batches, each with its `flags` and case `ids`. `print` gets them back with their `attempts`. */
export async function main(script, draw, print) {
  const text = { type: "string" };
  const { values } = parseArgs({
    options: { out: text, gguf: text, threads: { ...text, default: "1" }, part: { ...text, default: "1/1" } },
  });
  if (!values.out) return console.log(`Usage: node scripts/real-model/${script} ${OPTIONS}`);
  if (values.gguf) return measure(values, draw);
  await print(batchesIn(values.out));
  const seconds = readLines(join(values.out, "replies.jsonl")).reduce((sum, one) => sum + one.cpuSeconds, 0);
  console.log(`${Math.round(seconds)} CPU-seconds in the model, with the clean requests`);
}
