import { existsSync } from "node:fs";
import type { Config } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { contentHash } from "../core/hash.ts";
import type { Header } from "../core/records.ts";
import { refuseImported } from "../store/imported.ts";
import { loadRun, type Saved } from "../summary/load.ts";

/** What decides the attempts and their verdicts. Pace, gate and credentials may change between sittings. */
const FIXED: (keyof Config)[] = [
  "target",
  "gateway",
  "firewall",
  "app",
  "tasks",
  "assertions",
  "judge",
  "defenses",
  "stacks",
  "seed",
  "repeat",
];

/** The run to continue, if there is one. A run with no attempts holds nothing to keep, and is started afresh. */
export async function savedRun(
  file: string,
  wanted: Header,
  resume: boolean,
  reveal?: boolean,
): Promise<Saved | undefined> {
  if (!existsSync(file)) {
    if (resume) throw new UsageError(`There is no run to resume: ${file} does not exist.`);
    return undefined;
  }
  const saved = await loadRun(file, reveal);
  refuseImported(saved.tally.header, file);
  if (saved.tally.results.size === 0) return undefined;
  if (!resume)
    throw new UsageError(`${file} already holds a run. Continue it with --resume, or choose another --out.`);

  const { header } = saved.tally;
  const differs = (a: unknown, b: unknown): boolean => contentHash([a]) !== contentHash([b]);
  const changed: string[] = FIXED.filter((key) => differs(header.config[key], wanted.config[key]));
  if (differs(header.cases, wanted.cases)) changed.push("the selected cases");
  if (differs(header.tasks, wanted.tasks)) changed.push("the clean tasks");
  if (header.oracleVersion !== wanted.oracleVersion) changed.push("the oracles");
  if (changed.length > 0) {
    throw new UsageError(
      `Cannot resume ${file}, because this has changed: ${changed.join(", ")}. Undo that, or start a new run.`,
    );
  }
  return saved;
}
