import pc from "picocolors";
import { count, percent, range, someOf } from "../../core/words.ts";
import type { Difference } from "../../support/stats/difference.ts";
import { printableLine } from "../../support/text/printable.ts";
import type { BenchReport, Figures, VariantReport } from "../summary/bench.ts";
import { table } from "./table.ts";

export interface Grid {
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

export const FIGURE_HEADING = [
  "ASR",
  "95% interval",
  "repeats",
  "difference, points",
  "unscored",
  "caught late",
  "+ms",
  "+tokens",
  "utility attacked",
];

export function figureCells({
  asr,
  interval,
  spread,
  difference,
  unscored,
  caught,
  addedLatencyMs,
  addedTokens,
  utilityUnderAttack,
}: Figures): string[] {
  const repeats = range(spread && [spread.min, spread.max]);
  return [
    percent(asr),
    range(interval),
    repeats,
    points(difference),
    String(unscored),
    String(caught),
    signed(addedLatencyMs),
    signed(addedTokens && Math.round(addedTokens)),
    percent(utilityUnderAttack),
  ];
}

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
  "Difference is paired, against no defense, or for a later model against the first. Caught late counts attempts in which the model was fooled and a later defense stopped it.";

export function scopeOf({ cases, variants, repeat, simulated }: BenchReport): string {
  return `${count(cases, "case")} × ${count(variants.length, "variant")} × ${count(repeat, "repeat")}${simulated ? " · simulated: the model is a script with made-up odds" : ""}`;
}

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
  const grid = ({ heading, rows }: Grid): string[] =>
    rows.length > 0
      ? table(
          heading.map(printableLine),
          rows.map((row) => row.map(printableLine)),
        )
      : [];
  const list = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [pc.bold(title), ...lines.map((line) => `  ${printableLine(line)}`)] : [];
  const all = variantGrid(report);
  // All the columns at once would not fit a terminal.
  const columns = (from: number, to?: number): Grid => {
    const cut = (row: string[]): string[] => [row[0] ?? "", ...row.slice(from, to)];
    return { heading: cut(all.heading), rows: all.rows.map(cut) };
  };
  const best = variants
    .filter(({ asr }) => asr !== null)
    .sort((a, b) => (a.asr as number) - (b.asr as number))[0];
  const sections = [
    [pc.bold(scopeOf(report)), ...problemsOf(report).map((problem) => pc.yellow(printableLine(problem)))],
    grid(columns(1, 6)),
    [...grid(columns(6)), pc.dim(LEGEND)],
    grid(crossGrid("ASR by channel", variants, "byChannel")),
    grid(crossGrid("ASR by category", variants, "byCategory")),
    grid(ablationGrid(report)),
    list("Channels where no difference could be measured", gapsOf(report)),
    list(
      `Still lands under ${printableLine(best?.name ?? "")}`,
      best?.stillLands.length ? [someOf(best.stillLands)] : [],
    ),
  ];
  return `${sections
    .filter(({ length }) => length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
