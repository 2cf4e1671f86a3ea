import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { isRunning } from "../../support/process.ts";

export const RUN_FILE = "run.jsonl";
const APP_LOG = "app.log";
const RUNS = join(".injectest", "runs");

export function newRunFolder(): string {
  return resolve(RUNS, new Date().toISOString().replace(/[:.]/g, "-"));
}

export const holdsRun = (folder: string): boolean => existsSync(join(folder, RUN_FILE));

export function refuseOverwrite(folder: string, name = folder): void {
  if (holdsRun(folder)) throw new UsageError(`${name} already holds a run. Choose another --out.`);
}

export function latestRunFolder(): string {
  const folders = existsSync(RUNS) ? readdirSync(RUNS).sort() : [];
  const latest = folders.findLast((name) => holdsRun(join(RUNS, name)));
  if (!latest) throw new UsageError(`There is no run in ${RUNS}. Name the run's folder with --out.`);
  return resolve(RUNS, latest);
}

const held = new Set<string>();

/** Creates the folder, keeps its run file out of git, and locks it. Returns the function that unlocks it. */
export function claimFolder(folder: string): () => void {
  const lock = join(folder, "run.lock");
  try {
    mkdirSync(folder, { recursive: true });
    ignoreInGit(folder);
    if (existsSync(lock)) {
      const pid = Number(readFileSync(lock, "utf8"));
      // A restarted container gives the new process the old one's id.
      if (pid === process.pid ? held.has(lock) : isRunning(pid)) {
        throw new Error(`process ${pid} is running there; if it is not, delete ${lock}`);
      }
      rmSync(lock);
    }
    writeFileSync(lock, String(process.pid), { flag: "wx" });
  } catch (error) {
    throw new UsageError(`Cannot write to ${folder}: ${messageOf(error)}.`);
  }
  held.add(lock);
  return () => {
    held.delete(lock);
    rmSync(lock, { force: true });
  };
}

/** Adds to the log of an app that the run started. A resumed run has several starts. Returns its path. */
export function keepAppLog(folder: string, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  appendFileSync(join(folder, APP_LOG), text, { mode: 0o600 });
  ignoreInGit(folder, APP_LOG);
  return join(folder, APP_LOG);
}

function ignoreInGit(folder: string, name = RUN_FILE): void {
  const file = join(folder, ".gitignore");
  // In a folder that holds other things, only the file with the secrets is ours to ignore.
  const rule = readdirSync(folder).length === 0 ? "*" : name;
  const rules = existsSync(file) ? readFileSync(file, "utf8").split(/\r?\n/) : [];
  if (!rules.includes("*") && !rules.includes(rule))
    appendFileSync(file, `${rules.at(-1) ? "\n" : ""}${rule}\n`);
}
