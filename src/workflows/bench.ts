import { join } from "node:path";
import type { Config } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { modeOf } from "../core/mode.ts";
import { buildStack } from "../defenses/build.ts";
import { FULL } from "../defenses/stacks.ts";
import { parseModelSpec } from "../models/spec.ts";
import type { ResolvedConfig } from "../plan/config/resolve.ts";
import { writeBenchReports } from "../results/reports/write.ts";
import { isBenchFolder, readVariants, writeVariants } from "../results/store/bench-folder.ts";
import { holdsRun, newRunFolder, RUN_FILE } from "../results/store/folder.ts";
import { type BenchReport, summariseBench } from "../results/summary/bench.ts";
import { loadRun, type Saved } from "../results/summary/load.ts";
import { asResumed } from "../run/resume.ts";
import type { Internals, RunOptions } from "../run/run.ts";
import { execute } from "./execute.ts";

interface Bench {
  /** Targets, which differ only in their model. */
  targets: ResolvedConfig[];
  stacks: string[];
  ablation: boolean;
  /** What each variant's run needs from the caller. */
  internals(config: Config): Internals;
  onVariant(name: string, number: number, total: number): void;
}

/** Runs the same cases over models × stacks, one variant after another. */
export async function runBench(
  { targets, stacks, ablation, internals, onVariant }: Bench,
  options: RunOptions,
): Promise<{ report: BenchReport; folder: string }> {
  const names = [
    ...new Set(["none", ...stacks, ...(ablation ? ["full", ...FULL.map((name) => `full+no-${name}`)] : [])]),
  ];
  const variants = targets.flatMap((resolved, index) =>
    names.map((defenses) => ({
      resolved,
      defenses,
      name: `${targets.length > 1 ? `model${index + 1}-` : ""}${defenses.replace(/[^\w.+-]/g, "_")}`,
    })),
  );
  // A mistake in the last variant must not cost the calls of all before it.
  for (const {
    resolved: { config },
    defenses,
  } of variants) {
    if (!modeOf(config).seesModelInput)
      throw new UsageError(
        "bench puts defenses around a model, so it needs a model target (--model) or a gateway.",
      );
    if (config.target.model && !internals(config).model) parseModelSpec(config.target.model);
    await buildStack({ ...config, defenses }, undefined);
  }
  const folder = targets[0]?.config.out ?? newRunFolder();
  if (options.resume ? !isBenchFolder(folder) : isBenchFolder(folder) || holdsRun(folder)) {
    throw new UsageError(
      options.resume
        ? "There is no bench to resume. Name its folder with --out."
        : `${folder} already holds a run. Continue it with --resume, or choose another --out.`,
    );
  }

  const runs: (Saved & { name: string })[] = [];
  for (const { resolved: given, defenses, name } of variants) {
    // The variants that have yet to start must plan what the first did.
    const first = join(folder, variants[0]?.name ?? name, RUN_FILE);
    const resolved = options.resume ? await asResumed(given, first) : given;
    onVariant(name, runs.length + 1, variants.length);
    const changes = { defenses, out: join(folder, name), baseline: undefined, adaptive: undefined };
    const config = { ...resolved.config, ...changes };
    const credentials = { ...resolved.credentials, stored: { ...resolved.credentials.stored, ...changes } };
    const resume = options.resume && holdsRun(config.out);
    const onRecording = (saved: Saved): void => void runs.push({ ...saved, name });
    const { run, summary } = await execute(
      { config, credentials },
      { ...options, ...internals(config), resume, withoutJudge: true, onRecording },
    );
    writeVariants(
      folder,
      runs.map((done) => done.name),
    );
    // With the target down, the other variants would fail alike.
    if (
      run.status === "interrupted" ||
      (run.status === "stopped" && (summary.attempts > 0 || defenses === "none"))
    )
      break;
  }
  const report = summariseBench(runs);
  await writeBenchReports(report, folder);
  return { report, folder };
}

export async function loadBench(folder: string): Promise<BenchReport> {
  const runs: (Saved & { name: string })[] = [];
  for (const name of readVariants(folder)) runs.push({ ...(await loadRun(join(folder, name))), name });
  return summariseBench(runs);
}
