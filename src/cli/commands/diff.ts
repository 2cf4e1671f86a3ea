import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Baseline } from "../../core/baseline.ts";
import { UsageError } from "../../core/errors.ts";
import { type CompareOptions, compare, RESUME_TO_CONFIRM, unconfirmed } from "../../results/gate/compare.ts";
import { activeWaivers } from "../../results/gate/waivers.ts";
import type { DiffSide } from "../../results/reports/verdict.ts";
import { DIFF_FORMATS } from "../../results/reports/write.ts";
import { readBaseline } from "../../results/store/baseline-file.ts";
import { loadRun } from "../../results/summary/load.ts";
import { outcomeOf } from "../../results/summary/outcome.ts";
import { snapshotOf } from "../../results/summary/snapshot.ts";
import { summarise } from "../../results/summary/summarise.ts";
import { refuseShard } from "../../run/shard.ts";
import { EXIT } from "../exit.ts";
import type { Flags } from "../flags.ts";
import { formatOf, writeOrPrint } from "../output.ts";

interface Side extends Pick<CompareOptions, "confirmations" | "waived"> {
  counts: Baseline;
  invalid: string[];
  /** A baseline file has none. */
  folder?: string;
  /** It is another tool's log, so none of its cases can be sent again. */
  isImported?: boolean;
}

async function readSide(path: string): Promise<Side> {
  const isRun = statSync(path, { throwIfNoEntry: false })?.isDirectory() || path.endsWith(".jsonl");
  if (!isRun) return { counts: readBaseline(path), invalid: [] };
  const { tally, folder, gate } = await loadRun(path);
  refuseShard(tally.header, path);
  const { causes } = summarise(tally, folder, { ...gate, baseline: undefined });
  return {
    counts: snapshotOf(tally),
    folder,
    invalid: causes.invalid.map((cause) => `${path}: ${cause}`),
    isImported: tally.header.importedFrom !== undefined,
    waived: new Set(activeWaivers(gate.waivers, tally.header).keys()),
    confirmations: gate.baseline && tally.confirmations,
  };
}

function describe(name: string, { counts, folder }: Side, { out }: Flags): DiffSide {
  const { startedAt, cases, model, defenses } = counts;
  const page = folder && join(folder, "report.html");
  return {
    name,
    startedAt,
    cases: Object.keys(cases).length,
    model,
    defenses,
    page: page && existsSync(page) ? relative(dirname(out ?? "."), page) : undefined,
  };
}

export default async function diff(flags: Flags, [first = "", second = ""]: string[]): Promise<number> {
  const format = formatOf(flags.json ? { ...flags, format: "json" } : flags, DIFF_FORMATS) ?? "text";
  if (flags.out && [resolve(first), resolve(second)].includes(resolve(flags.out)))
    throw new UsageError(`--out must not be ${flags.out}, which is being compared.`);
  const [before, after] = [await readSide(first), await readSide(second)];
  const { comparison, fail, invalid } = compare(before.counts, after.counts, {
    waived: after.waived,
    confirmations: after.confirmations,
    isIncomplete: after.invalid.length > 0,
    isBaselineInvalid: before.invalid.length > 0,
  });
  const causes = {
    fail,
    invalid: [...before.invalid, ...after.invalid, ...invalid],
  };
  if (outcomeOf(causes) === "pass" && !after.isImported)
    causes.invalid = unconfirmed(comparison, RESUME_TO_CONFIRM);
  const result = {
    outcome: outcomeOf(causes),
    simulated: before.counts.simulated || after.counts.simulated,
    before: describe(first, before, flags),
    after: describe(second, after, flags),
    causes,
    comparison,
  };
  writeOrPrint(await DIFF_FORMATS[format](result, flags.all === true), flags);
  return EXIT[result.outcome];
}
