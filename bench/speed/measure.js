import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const CLI = here("../../dist/cli.js");

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function inScratch(work) {
  const folder = mkdtempSync(join(tmpdir(), "injectest-bench-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs a command to its end, and returns its wall time in seconds and its output. */
export async function timed([command, ...args], options) {
  const start = performance.now();
  const child = spawn(command, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const [[code], ...streams] = await Promise.all([
    once(child, "close"),
    child.stdout.toArray(),
    child.stderr.toArray(),
  ]);
  return { code, wall: (performance.now() - start) / 1000, output: Buffer.concat(streams.flat()).toString() };
}

/** The same for a Node program, with its user and system CPU in seconds and its peak memory in MiB. */
export async function measured(command, cwd, env) {
  const file = join(cwd, "usage.jsonl");
  const preload = { NODE_OPTIONS: `--require ${JSON.stringify(here("usage.cjs"))}`, BENCH_USAGE: file };
  const result = await timed(command, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, ...env, ...preload },
  });
  const usages = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const cpu = usages.reduce((sum, usage) => sum + usage.userCPUTime + usage.systemCPUTime, 0) / 1e6;
  return { ...result, cpu, peak: Math.max(...usages.map(({ maxRSS }) => maxRSS)) / 1024 };
}
