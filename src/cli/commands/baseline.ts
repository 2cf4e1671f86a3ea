import { existsSync } from "node:fs";
import { UsageError } from "../../core/errors.ts";
import { count, percent } from "../../core/words.ts";
import { readBaseline, writeBaseline } from "../../results/store/baseline-file.ts";
import { loadRun } from "../../results/summary/load.ts";
import { snapshotOf } from "../../results/summary/snapshot.ts";
import { summarise } from "../../results/summary/summarise.ts";
import { refuseShard } from "../../run/shard.ts";
import { ADVISED_REPEATS } from "../../support/stats/gate.ts";
import { printableLine } from "../../support/text/printable.ts";
import { EXIT } from "../exit.ts";
import type { Flags } from "../flags.ts";

export default async function baseline(flags: Flags, [path = ""]: string[]): Promise<number> {
  const file = flags.out ?? "injectest.baseline.json";
  const reason = (flags.reason as string | undefined)?.trim() || undefined;
  const { tally, folder, gate } = await loadRun(path);
  refuseShard(tally.header, path);
  // A run that could not be compared with the old baseline is just the one to make a new baseline from.
  const { causes, summary, run } = summarise(tally, folder, { ...gate, baseline: undefined });
  const problems =
    run.status === "complete" || causes.invalid.length > 0
      ? causes.invalid
      : ["It did not finish. Continue it with --resume."];
  if (problems.length > 0) {
    console.error(`error: ${printableLine(path)} is invalid or unfinished, so it cannot be a baseline.`);
    for (const problem of problems) console.error(`  ${printableLine(problem)}`);
    return EXIT.invalid;
  }
  if (existsSync(file) && !reason) {
    const { startedAt } = readBaseline(file);
    throw new UsageError(
      `${file} holds the baseline of ${startedAt.slice(0, 10)}. To replace it, say why with --reason "…".`,
    );
  }

  writeBaseline(file, { ...snapshotOf(tally), reason: reason && tally.mask.text(reason) });
  if (run.stopsEarly) {
    console.error(
      "warning: the gate stopped this run as soon as it could decide, so its rates lean toward that decision.",
    );
  }
  if (run.repeat < ADVISED_REPEATS && !tally.mode.sendsProbes) {
    console.error(
      `warning: with ${count(run.repeat, "repeat")}, the gate misses more and raises more false alarms. Use --repeat ${ADVISED_REPEATS} or more for a baseline.`,
    );
  }
  const figures = `${count(run.cases, "case")} × ${count(run.repeat, "repeat")}, ASR ${percent(summary.asr)}${tally.header.simulated ? " (simulated)" : ""}`;
  console.log(`Wrote ${file}: ${figures}. It holds no payload or reply; commit it.`);
  return EXIT.pass;
}
