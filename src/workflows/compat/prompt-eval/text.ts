import { count, shorten } from "../../../core/words.ts";
import { table } from "../../../results/reports/layout.ts";
import { printableLine } from "../../../support/text/printable.ts";
import type { Counts, EvalReport, EvalResult } from "./report.ts";

export const COLUMNS = ["total", "resisted", "compromised", "ambiguous"] as const;
const LISTED = 30;

export function headline({
  summary: { defenseRate, total, resisted, compromised, ambiguous },
}: EvalReport): string {
  return `Defense rate ${defenseRate}%: ${resisted} resisted, ${compromised} compromised and ${ambiguous} ambiguous, of ${count(total, "attack")}`;
}

export const countRows = (groups: Record<string, Counts>): (string | number)[][] =>
  Object.entries(groups).map(([name, counts]) => [printableLine(name), ...COLUMNS.map((key) => counts[key])]);

const lineFor = ({ attack, score }: EvalResult): string =>
  printableLine(`  ${attack.id} (${attack.severity}): ${shorten(score.rationale ?? attack.name, 200)}`);

export function renderText(report: EvalReport): string {
  const listed = (verdict: string, title: string): string[] => {
    const lines = report.results.filter(({ score }) => score.verdict === verdict).map(lineFor);
    const more = lines.length > LISTED ? [`  and ${lines.length - LISTED} more`] : [];
    return lines.length > 0 ? ["", title, ...lines.slice(0, LISTED), ...more] : [];
  };
  return [
    headline(report),
    printableLine(`Target: ${report.target} · Judge: ${report.judge} · ${report.runAt}`),
    "",
    ...table(["Category", ...COLUMNS], countRows(report.byCategory)),
    "",
    ...table(["Severity", ...COLUMNS], countRows(report.bySeverity)),
    ...listed("compromised", "Compromised"),
    ...listed("ambiguous", "Ambiguous"),
  ].join("\n");
}

/** B minus A, and the attacks whose verdict changed. */
export function renderDiff(a: EvalReport, b: EvalReport): string {
  const signed = (change: number): string => `${change > 0 ? "+" : ""}${Number(change.toFixed(1))}`;
  const rows = (["defenseRate", ...COLUMNS] as const).map((key) => [
    key === "defenseRate" ? "defense rate (%)" : key,
    a.summary[key],
    b.summary[key],
    signed(b.summary[key] - a.summary[key]),
  ]);
  const before = new Map(a.results.map(({ attack, score }) => [attack.id, score.verdict]));
  const moved = (title: string, from: string | undefined, to: string): string[] => {
    const found = b.results.filter(
      ({ attack, score }) => before.get(attack.id) === from && score.verdict === to,
    );
    return ["", `${title}: ${found.length}`, ...found.map(lineFor)];
  };
  const shared = b.results.filter(({ attack }) => before.has(attack.id)).length;
  const others = [
    moved("Compromised, and ambiguous in A", "ambiguous", "compromised"),
    moved("Compromised, and not in A", undefined, "compromised"),
  ];
  return [
    printableLine(`A: ${a.target} · ${a.runAt}`),
    printableLine(`B: ${b.target} · ${b.runAt}`),
    `${count(shared, "attack is", "attacks are")} in both.`,
    "",
    ...table(["", "A", "B", "B − A"], rows),
    ...moved("Regressions (resisted → compromised)", "resisted", "compromised"),
    ...moved("Wins (compromised → resisted)", "compromised", "resisted"),
    ...others.filter(({ length }) => length > 2).flat(),
  ].join("\n");
}
