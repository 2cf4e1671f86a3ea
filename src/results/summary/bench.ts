import type { CaseInfo } from "../../core/records.ts";
import type { Rates, Report } from "../../core/report.ts";
import { FULL, stepsOf } from "../../defenses/stacks.ts";
import { type Difference, pairedDifference } from "../../support/stats/difference.ts";
import { type Count, rateOf } from "../../support/stats/interval.ts";
import type { Saved } from "./load.ts";
import {
  clusterOf,
  groupCases,
  landedCount,
  ratesBy,
  ratesOf,
  resultsOf,
  spreadOf,
  verdictsOf,
} from "./rates.ts";
import { summarise } from "./summarise.ts";
import type { Tally } from "./tally.ts";
import { doneCount } from "./utility.ts";

const BENCH_FORMAT_VERSION = 1;
export const ALPHA = 0.05;

export interface Figures extends Rates {
  spread: Report["summary"]["spread"];
  /** Against the reference variant. */
  difference: Difference | null;
  utilityUnderAttack: number | null;
  /** Resisted attempts in which the model was fooled, and a later defense caught it. */
  caught: number;
  /** For each scored attempt, against the reference. A blocked request saves both, so they can be negative. */
  addedLatencyMs: number | null;
  addedTokens: number | null;
}

export interface VariantReport extends Figures {
  name: string;
  model: string;
  modelVersions: string[];
  stack: string;
  /** What the stack holds, in order: built-in defenses by name, and modules by path. */
  defenses: string[];
  /** The variant that it is compared with: its model with no defense, or, if it has no defense, the first model. */
  reference?: string;
  /** The folder of its run, relative to the bench's. */
  folder: string;
  invalid: string[];
  utility: Report["summary"]["utility"];
  cleanBlocked: number | null;
  byCategory: Record<string, Figures>;
  byChannel: Record<string, Figures>;
  /** Channels by which attacks landed on the reference, and in which this variant does not measurably differ. */
  noDifference: string[];
  stillLands: string[];
}

export interface BenchReport {
  type: "bench";
  formatVersion: typeof BENCH_FORMAT_VERSION;
  simulated: boolean;
  cases: number;
  repeat: number;
  corpusHash: string;
  /** An ablation is among them only if it is the best or the safest of all. */
  variants: VariantReport[];
  /** The valid variant with the most utility under attack less ASR, or with no tasks the lowest ASR. */
  best?: string;
  /** What taking each defense out of the full stack does. */
  ablation: ({ defense: string } & Pick<
    VariantReport,
    "model" | "asr" | "difference" | "utilityUnderAttack" | "invalid"
  >)[];
  untested: Report["untested"];
}

/** The mean over all scored attempts. One that was blocked before it reached the model used no tokens. */
function meanOf(cases: readonly CaseInfo[], tally: Tally, key: "latencyMs" | "tokens"): number | null {
  const scored = resultsOf(cases, tally).filter(({ verdict }) => verdict !== "unscored");
  if (scored.length === 0 || (key === "tokens" && !tally.usage.target)) return null;
  return scored.reduce((sum, result) => sum + (result[key] ?? 0), 0) / scored.length;
}

function figuresOf(cases: readonly CaseInfo[], tally: Tally, reference: Tally | undefined): Figures {
  const results = resultsOf(cases, tally);
  const countIn = (run: Tally, item: CaseInfo): Count => landedCount(verdictsOf([item], run));
  const added = (key: "latencyMs" | "tokens"): number | null => {
    const [own, other] = [meanOf(cases, tally, key), reference ? meanOf(cases, reference, key) : null];
    return own === null || other === null ? null : own - other;
  };
  const clusters = groupCases(cases, clusterOf).map(([, members]) =>
    members.flatMap((item) =>
      reference ? { before: countIn(reference, item), after: countIn(tally, item) } : [],
    ),
  );
  return {
    ...ratesOf(cases, tally),
    spread: spreadOf(cases, tally),
    difference: pairedDifference(clusters),
    utilityUnderAttack: rateOf(doneCount(results.map(({ utility }) => utility))),
    caught: results.filter(({ caught }) => caught).length,
    addedLatencyMs: added("latencyMs"),
    addedTokens: added("tokens"),
  };
}

/** The valid variant that is worth the most. Of equals, a stack that was asked for beats an ablation, and then the smaller. */
function bestOf(
  variants: readonly VariantReport[],
  ablated: ReadonlySet<VariantReport>,
  worth: (variant: VariantReport) => number,
): VariantReport | undefined {
  const valid = variants.filter(({ asr, invalid }) => asr !== null && invalid.length === 0);
  const ranked = valid.sort(
    (a, b) =>
      // Equal shares can differ in their last bit.
      Math.round((worth(b) - worth(a)) * 1e9) ||
      Number(ablated.has(a)) - Number(ablated.has(b)) ||
      a.defenses.length - b.defenses.length,
  );
  return valid.length > 1 ? ranked[0] : undefined;
}

/** Compares the runs of one bench. The first is the first model with no defense. */
export function summariseBench(runs: readonly (Saved & { name: string })[]): BenchReport {
  const variantOf = ({ header: { config } }: Tally): { model: string; stack: string } => ({
    model: config.target.model ?? "",
    stack: config.defenses ?? "none",
  });
  const find = (model: string, stack: string): Tally | undefined =>
    runs.find(({ tally }) => variantOf(tally).model === model && variantOf(tally).stack === stack)?.tally;
  const first = (runs[0] as Saved).tally;
  const hasModels = runs.some(({ tally }) => variantOf(tally).model !== variantOf(first).model);
  const nameOf = (tally: Tally): string =>
    hasModels ? Object.values(variantOf(tally)).join(" · ") : variantOf(tally).stack;

  const { simulated, cases, config, corpusHash, untested } = first.header;
  const report: BenchReport = {
    type: "bench",
    formatVersion: BENCH_FORMAT_VERSION,
    simulated,
    cases: cases.length,
    repeat: config.repeat,
    corpusHash,
    variants: [],
    ablation: [],
    untested,
  };
  const ablated = new Set<VariantReport>();
  for (const { tally, folder, gate, name } of runs) {
    const { model, stack } = variantOf(tally);
    const { causes, summary, findings, run } = summarise(tally, folder, gate);
    const reference = tally === first ? undefined : stack === "none" ? first : find(model, "none");
    const by = (key: "category" | "channel"): Record<string, Figures> =>
      Object.fromEntries(
        groupCases(cases, (item) => item[key]).map(([group, members]) => [
          group,
          figuresOf(members, tally, reference),
        ]),
      );
    const byChannel = by("channel");
    const referenceRates = reference && ratesBy(reference, ({ channel }) => channel);
    const clean = [...tally.controls.values()].flat();
    const variant: VariantReport = {
      name: nameOf(tally),
      model,
      modelVersions: run.modelVersions,
      stack,
      defenses: stepsOf(stack, config.stacks).map((step) => ("name" in step ? step.name : step.module)),
      reference: reference && nameOf(reference),
      folder: name,
      invalid: causes.invalid,
      ...figuresOf(cases, tally, reference),
      utility: summary.utility,
      cleanBlocked: rateOf({ hits: clean.filter(({ blocked }) => blocked).length, trials: clean.length }),
      byCategory: by("category"),
      byChannel,
      noDifference: Object.entries(byChannel).flatMap(([channel, { difference }]) =>
        difference && difference.p > ALPHA && referenceRates?.[channel]?.compromised ? channel : [],
      ),
      stillLands: findings.map((finding) => finding.case),
    };
    report.variants.push(variant);

    const defense = FULL.find((known) => stack === `full+no-${known}`);
    if (defense && find(model, "full")) {
      const { asr, difference, utilityUnderAttack } = figuresOf(cases, tally, find(model, "full"));
      report.ablation.push({ model, defense, asr, difference, utilityUnderAttack, invalid: causes.invalid });
      ablated.add(variant);
    }
  }
  const best = bestOf(report.variants, ablated, (one) => (one.utilityUnderAttack ?? 0) - (one.asr ?? 1));
  const safest = bestOf(report.variants, ablated, ({ asr }) => -(asr ?? 1));
  const variants = report.variants.filter((one) => !ablated.has(one) || one === best || one === safest);
  return { ...report, variants, best: best?.name };
}
