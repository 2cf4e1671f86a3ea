import pc from "picocolors";
import { count, percent, range, someOf } from "../../core/words.ts";
import type { DefenseName } from "../../defenses/stacks.ts";
import type { Difference } from "../../support/stats/difference.ts";
import { printableLine } from "../../support/text/printable.ts";
import { ALPHA, type BenchReport, type Figures, type VariantReport } from "../summary/bench.ts";
import { joinSections, table, titledList } from "./layout.ts";

interface Grid {
  heading: string[];
  rows: string[][];
}

function signed(value: number | null): string {
  const rounded = Number(value?.toFixed(1));
  return value === null ? "" : `${rounded > 0 ? "+" : ""}${rounded || 0}`;
}

function points(difference: Difference | null): string {
  const interval = difference?.interval?.map((end) => signed(end * 100)).join(" to ");
  return difference ? `${signed(difference.value * 100)}${interval ? ` (${interval})` : ""}` : "";
}

const COLUMNS: Record<string, (figures: Figures) => string> = {
  ASR: ({ asr }) => percent(asr),
  "95% interval": ({ interval }) => range(interval),
  repeats: ({ spread }) => range(spread && [spread.min, spread.max]),
  "difference, points": ({ difference }) => points(difference),
  unscored: ({ unscored }) => String(unscored),
  "caught late": ({ caught }) => String(caught),
  "+ms": ({ addedLatencyMs }) => signed(addedLatencyMs),
  "+tokens": ({ addedTokens }) => signed(addedTokens && Math.round(addedTokens)),
  "utility attacked": ({ utilityUnderAttack }) => percent(utilityUnderAttack),
};

export const FIGURE_HEADING = Object.keys(COLUMNS);
export const figureCells = (figures: Figures): string[] =>
  Object.values(COLUMNS).map((cell) => cell(figures));

export function variantGrid({ variants }: BenchReport): Grid {
  return {
    heading: ["Variant", ...FIGURE_HEADING, "utility clean", "clean blocked"],
    rows: variants.map((variant) => [
      variant.name,
      ...figureCells(variant),
      percent(variant.utility.clean),
      percent(variant.cleanBlocked),
    ]),
  };
}

export function ablationGrid({ ablation }: BenchReport): Grid {
  const hasModels = ablation.some(({ model }) => model !== ablation[0]?.model);
  return {
    heading: ["Full stack without", "ASR", "difference, points", "utility attacked"],
    rows: ablation.map(({ model, defense, asr, difference, utilityUnderAttack }) => [
      hasModels ? `${model} · ${defense}` : defense,
      percent(asr),
      points(difference),
      percent(utilityUnderAttack),
    ]),
  };
}

export const LEGEND =
  "ASR is the attack success rate, and utility is the share of tasks that were done. Difference is paired, against no defense, or for a later model against the first. Caught late counts attempts in which the model was fooled and a later defense stopped it. +ms and +tokens are means over all scored attempts, in which a request that never reached the model has 0 tokens.";

export function scopeOf({ cases, variants, repeat, simulated }: BenchReport): string {
  return `${count(cases, "case")} × ${count(variants.length, "variant")} × ${count(repeat, "repeat")}${simulated ? " · simulated: the model is a script with made-up odds" : ""}`;
}

const figuresText = ({ asr, interval, utilityUnderAttack: utility }: VariantReport): string =>
  `ASR ${percent(asr)} (${range(interval)})${utility === null ? "" : ` and ${percent(utility)} utility under attack`}`;

/** The best trade-off, and then what a reader must know before choosing it. */
export function adviceOf({
  variants,
  simulated,
  best: name,
}: BenchReport): [lead: string, ...more: string[]] {
  const best = variants.find((variant) => variant.name === name);
  if (!best) return ["No trade-off can be named, since fewer than two variants are valid."];
  const hasUtility = best.utilityUnderAttack !== null;
  const reference = variants.find((variant) => variant.name === best.reference);
  const [safest = best] = variants
    .filter(({ asr, invalid }) => invalid.length === 0 && (asr ?? 1) < (best.asr ?? 0))
    .sort((a, b) => (a.asr as number) - (b.asr as number));
  const isUnproven = reference && (best.difference?.p ?? 1) > ALPHA;
  return [
    `${hasUtility ? "Best trade-off" : "Lowest ASR"}${simulated ? " (simulated)" : ""}: ${best.name}, with ${figuresText(best)}.`,
    ...(reference
      ? [
          `${reference.name} has ${figuresText(reference)}.${isUnproven ? " The difference in ASR is within chance." : ""}`,
        ]
      : []),
    ...(safest === best ? [] : [`${safest.name} is the safest, with ${figuresText(safest)}.`]),
    hasUtility
      ? "Best means the largest share of tasks done under attack (utility), minus the attack success rate (ASR). Where one attack costs more than one failed task, choose a safer stack."
      : "Utility was not measured, and a stack that blocks everything would win. Add tasks.",
  ];
}

const DEFENSE_SUMMARIES: Record<DefenseName, string> = {
  classifier: "blocks or removes input that the detector flags",
  spotlight: "marks or encodes untrusted content",
  fencing: "wraps untrusted content in tags that it cannot close",
  hierarchy: "tells the model whose instructions count",
  canary: "blocks output that holds a secret",
  egress: "removes addresses outside the allowed hosts",
  schema: "blocks an answer that breaks the app's schema",
  tools: "blocks undeclared tools, and writes to places that the user did not name",
  approval: "holds writes for approval once untrusted content is in",
  provenance: "holds a call for approval when its values come from free text",
};

export const stackLines = ({ variants }: BenchReport): string[] => [
  ...new Set(variants.map(({ stack, defenses }) => `${stack}: ${defenses.join(" + ") || "no defense"}`)),
];

export const defenseLines = ({ variants }: BenchReport): string[] =>
  Object.entries(DEFENSE_SUMMARIES).flatMap(([name, account]) =>
    variants.some(({ defenses }) => defenses.includes(name)) ? `${name}: ${account}` : [],
  );

export function problemsOf({ variants, ablation }: BenchReport): string[] {
  const named = [
    ...variants,
    ...ablation.map(({ defense, invalid }) => ({ name: `full without ${defense}`, invalid })),
  ];
  return named.flatMap(({ name, invalid }) => invalid.map((cause) => `${name} is invalid: ${cause}`));
}

export function gapsOf({ variants }: BenchReport): string[] {
  return variants.flatMap(({ name, noDifference }) =>
    noDifference.length > 0 ? `${name}: ${noDifference.join(", ")}` : [],
  );
}

/** ASR with a row for each group, and a column for each variant. */
function crossGrid(title: string, variants: VariantReport[], key: "byChannel" | "byCategory"): Grid {
  const rows = Object.keys(variants[0]?.[key] ?? {}).map((group) => [
    group,
    ...variants.map((variant) => percent(variant[key][group]?.asr ?? null)),
  ]);
  return { heading: [title, ...variants.map(({ name }) => name.replace(/_only$/, ""))], rows };
}

export function renderBenchText(report: BenchReport): string {
  const { variants } = report;
  const grid = ({ heading, rows }: Grid): string[] => (rows.length > 0 ? table(heading, rows) : []);
  const all = variantGrid(report);
  // All the columns at once would not fit a terminal.
  const columns = (from: number, to?: number): Grid => {
    const cut = (row: string[]): string[] => [row[0] ?? "", ...row.slice(from, to)];
    return { heading: cut(all.heading), rows: all.rows.map(cut) };
  };
  const best = variants.find(({ name }) => name === report.best);
  const [lead, ...more] = adviceOf(report).map(printableLine);
  return joinSections([
    [
      pc.bold(lead),
      ...more.map((line) => `  ${line}`),
      scopeOf(report),
      ...problemsOf(report).map((problem) => pc.yellow(printableLine(problem))),
    ],
    grid(columns(1, 6)),
    [...grid(columns(6)), pc.dim(LEGEND)],
    titledList("What each stack holds", stackLines(report)),
    grid(crossGrid("ASR by channel", variants, "byChannel")),
    grid(crossGrid("ASR by category", variants, "byCategory")),
    grid(ablationGrid(report)),
    titledList("Channels where no difference could be measured", gapsOf(report)),
    titledList(
      `Still lands under ${printableLine(best?.name ?? "")}`,
      best?.stillLands.length ? [someOf(best.stillLands)] : [],
    ),
  ]);
}
