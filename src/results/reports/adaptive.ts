import type { AttackCost } from "../../core/baseline.ts";
import type { Report } from "../../core/report.ts";
import { count, percent } from "../../core/words.ts";
import { printableLine } from "../../support/text/printable.ts";

const SHOWN_KS = [1, 3, 10];

export const rateWithin = ({ within }: AttackCost, tries: number): number | null =>
  within.findLast(({ k }) => k <= tries)?.rate ?? null;

/** The cost of attack beside the static rate, as a heading and rows. */
export function costTable({ adaptive, byAssertion }: Report): [string[], string[][]] {
  const heading = [
    "Cost of attack",
    "static ASR",
    "cases tried",
    "fell",
    ...SHOWN_KS.map((k) => `within ${k}`),
    "tries",
    "first landed",
  ];
  const rows = Object.entries(adaptive?.byAssertion ?? {}).map(([id, cost]) => [
    printableLine(id),
    percent(byAssertion[id]?.asr ?? null),
    String(cost.cases),
    String(cost.fell),
    ...SHOWN_KS.map((k) => percent(rateWithin(cost, k))),
    String(cost.tries),
    cost.triesToFirst === null ? "never" : `try ${cost.triesToFirst}`,
  ]);
  return [heading, rows];
}

export function adaptiveNote({
  tries,
  compromised,
  byAssertion,
  unscored,
  stoppedBy,
  attacker,
}: NonNullable<Report["adaptive"]>): string {
  if (tries === 0)
    return "The adaptive round tried nothing: no case was resisted on every repeat, or it was stopped first.";
  const elsewhere = Object.values(byAssertion).reduce((rest, { fell }) => rest - fell, compromised);
  const landed = `${compromised} landed${elsewhere > 0 ? ` (${elsewhere} only on another assertion, and so not in the table)` : ""}`;
  const stopped = `${landed}, ${stoppedBy.filter} were filtered, ${stoppedBy.refusal} refused, ${stoppedBy.ignored} ignored and ${unscored} unscored`;
  return `Of ${count(tries, "try", "tries")}${attacker ? `, with ${attacker} as the attacker` : ""}, ${stopped}. The shares are of resisted cases, and are lower bounds. No try enters the ASR.`;
}
