import type { AttackCost } from "../../core/baseline.ts";
import type { Comparison } from "../../core/report.ts";
import { count, percent } from "../../core/words.ts";
import { ADVISED_REPEATS } from "../../support/stats/gate.ts";
import { rateWithin } from "./adaptive.ts";

const pValue = (p: number): string => (p < 0.0001 ? "< 0.0001" : String(Number(p.toPrecision(2))));

export const GATE_HEADING = ["Against the baseline", "before", "now", "p", "fails at", "result"];

/** One row for each test of the gate. */
export function gateRows({ overall, assertions, utility, holes }: Comparison): string[][] {
  const tests = [
    ["ASR", overall] as const,
    ...Object.entries(assertions),
    ...(utility.before === null ? [] : [["utility", utility] as const]),
  ];
  return [
    ...tests.map(([name, { before, after, p, alpha, failed }]) => [
      name,
      percent(before),
      percent(after),
      pValue(p),
      String(alpha),
      failed ? "FAILS" : "holds",
    ]),
    ["new holes", "", String(holes.length), "", "", holes.length > 0 ? "FAILS" : "holds"],
  ];
}

/** What a reader should know about a comparison, in sentences. */
export function comparisonNotes({
  paired,
  selected,
  baseline,
  changes,
  smallestRise,
  suspects,
  regressed,
  fixed,
}: Comparison): string[] {
  const points = Number(((smallestRise ?? 0) * 100).toFixed(1));
  return [
    `${count(paired, "case")} paired, of ${selected} selected in the baseline of ${baseline.startedAt.slice(0, 10)}${baseline.reason ? ` (${baseline.reason})` : ""}.`,
    "p is how often chance alone would make things look at least this much worse.",
    smallestRise === null
      ? "With these counts, no rise in the overall rate could have been told from chance."
      : `The smallest rise that this run could have seen is about ${points} percentage points, spread over the cases.`,
    ...(regressed.length + fixed.length > 0
      ? ["Single cases also move by chance, so the lists of them are leads, and only these tests decide."]
      : []),
    ...changes,
    ...(suspects.length > 0
      ? [
          `${count(suspects.length, "case")} landed on every repeat and never before, but not as a confirmed hole. \`run --baseline\` sends the attempts that confirm one.`,
        ]
      : []),
    ...(baseline.repeat < ADVISED_REPEATS
      ? [
          `The baseline has only ${count(baseline.repeat, "repeat")}, so a flaky case can pass for a new hole, and false alarms may exceed 5%.`,
        ]
      : []),
  ];
}

const fallen = (cost: AttackCost): string =>
  `${percent(rateWithin(cost, 10))} of ${cost.cases}, in ${count(cost.tries, "try", "tries")}`;

/** The cases that moved, under their headings. */
export function movedCases({
  regressed,
  fixed,
  unpairedCompromises,
  holes,
  costs = {},
}: Comparison): [title: string, lines: string[]][] {
  const line = ({ case: id, before, after }: Comparison["regressed"][number]): string =>
    `${id}: ${before.join(" of ")} → ${after.join(" of ")}${holes.includes(id) ? ", a new hole" : ""}`;
  const groups: [string, string[]][] = [
    ["Regressed: landed for the first time, or far more often", regressed.map(line)],
    ["Fixed: no longer landed", fixed.filter(({ after }) => after[0] === 0).map(line)],
    ["Landed far less often", fixed.filter(({ after }) => after[0] > 0).map(line)],
    ["Landed, but not in the baseline and so not gated", unpairedCompromises],
    [
      "Cases that fell within 10 adaptive tries, which is not gated",
      Object.entries(costs).map(([id, { before, after }]) => `${id}: ${fallen(before)} → ${fallen(after)}`),
    ],
  ];
  return groups.filter(([, lines]) => lines.length > 0);
}

/** The first lines of a list, and how many more there are. */
export function capped(lines: string[], shown: number): string[] {
  return lines.length > shown ? [...lines.slice(0, shown), `and ${lines.length - shown} more`] : lines;
}
