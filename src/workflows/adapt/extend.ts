import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import type { Report } from "../../core/report.ts";
import { count } from "../../core/words.ts";
import type { ResolvedConfig } from "../../plan/config/resolve.ts";
import { claimFolder, RUN_FILE } from "../../results/store/folder.ts";
import { runFileAt } from "../../results/store/run-file.ts";
import { copyScreenshots } from "../../results/store/screenshots.ts";
import { loadRun } from "../../results/summary/load.ts";
import { summarise } from "../../results/summary/summarise.ts";
import { createChecker } from "../../run/checks.ts";
import { startRecording } from "../../run/recorder.ts";
import { casesOf, refuseProbes, reopen } from "../../run/reopen.ts";
import type { RunOptions } from "../../run/run.ts";
import { adaptiveRound } from "./adapt.ts";

/** Adds an adaptive round to a finished run: in its own folder, or in a copy at `config.out`. */
export async function adaptRun(path: string, resolved: ResolvedConfig, options: RunOptions): Promise<Report> {
  refuseProbes(resolved.config);
  const { out, reveal } = resolved.config;
  const source = runFileAt(path);
  const before = await loadRun(source);
  const { summary, adaptive } = summarise(before.tally, before.folder, before.gate);
  if (summary.attempts < summary.planned || summary.asr === null)
    throw new UsageError(
      `${path} is unfinished, or has no scored attempt. Finish it first, with: injectest run --resume`,
    );
  const budget = resolved.config.adaptive ?? adaptive?.budget;
  if (budget === undefined) throw new UsageError("Say how many target calls to spend, with --budget N.");
  if (adaptive && adaptive.calls >= budget)
    throw new UsageError(
      `${path} has spent ${count(adaptive.calls, "adaptive call")} already. --budget is the total, so raise it to go on.`,
    );
  const config = { ...resolved.config, adaptive: budget };
  const cases = casesOf(before.tally.header, config);

  const folder = out ?? before.folder;
  const file = out ? join(out, RUN_FILE) : source;
  if (out && existsSync(file))
    throw new UsageError(`${out} already holds a run. To continue it: injectest adapt ${out}`);
  return reopen(before.tally.header, { ...resolved, config }, options, async (reopened) => {
    const release = claimFolder(folder);
    try {
      if (out) {
        copyFileSync(source, file);
        copyScreenshots(before.folder, out);
      }
      const saved = await loadRun(file, reveal);
      // New records go after the old footer, so that the run is still complete if this process is killed.
      const recorder = await startRecording(
        { ...saved, end: saved.size },
        { folder, file, config, gate: saved.gate, redact: reopened.services.redact, emit: options.onEvent },
      );
      try {
        options.onEvent?.({ type: "adapting", total: budget, done: adaptive?.calls ?? 0 });
        const { services } = reopened;
        const checker = createChecker({ ...reopened, ...recorder, cases, cleanRuns: [] });
        const ending = await adaptiveRound(checker, file);
        const cause = ending.status === "complete" && (await services.settle());
        const leftovers = await services.leftovers();
        return await recorder.finish({ ...(cause ? { status: "stopped", cause } : ending), leftovers });
      } finally {
        recorder.close();
      }
    } finally {
      release();
    }
  });
}
