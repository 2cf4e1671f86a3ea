// Counts made straight from a run file. It imports nothing from src/, so that a fault there cannot be in both.
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const recordsIn = (folder) =>
  readFileSync(join(folder, "run.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The attempts that stand at the end of the file, each with its case's facts, and the clean runs of tasks. */
export function recount(folder) {
  const [header, ...records] = recordsIn(folder);
  const standing = new Map();
  for (const record of records) {
    const { case: id, repeat } = record.of ?? record;
    const key = `${id} ${repeat}`;
    if (record.type === "attempt")
      standing.set(key, { ...header.cases.find((item) => item.id === id), ...record });
    if (record.type === "revocation")
      Object.assign(standing.get(key), {
        verdict: "unscored",
        aimed: "unscored",
        utility: undefined,
        caught: undefined,
      });
  }
  return {
    header,
    attempts: [...standing.values()],
    clean: records.filter(({ type }) => type === "control"),
  };
}

export const having = (items, key, value) => items.filter((item) => item[key] === value);
export const distinct = (items, key) => [...new Set(items.flatMap((item) => item[key] ?? []))];
export const landed = (attempts, key = "verdict") => having(attempts, key, "compromised");
export const scored = (attempts, key = "verdict") => attempts.filter((one) => one[key] !== "unscored");
export const violates = ({ evidence }, id) => evidence.some(({ assertion }) => assertion === id);

export const percent = (hits, all) => (all === 0 ? "n/a" : `${Number(((hits / all) * 100).toFixed(1))}%`);
export const asr = (attempts, key) => percent(landed(attempts, key).length, scored(attempts, key).length);
export const share = (attempts, key) => `${landed(attempts, key).length} of ${scored(attempts, key).length}`;

/** The tasks that were done, and those that were scored. */
export const tasksIn = (records) => [
  records.filter(({ utility }) => utility?.done).length,
  records.filter(({ utility }) => utility).length,
];
export const utility = (records) => percent(...tasksIn(records));
