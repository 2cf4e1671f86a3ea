import type { AttackCost } from "../../core/baseline.ts";
import type { Comparison } from "../../core/report.ts";
import { count, percent } from "../../core/words.ts";
import { ADVISED_REPEATS } from "../../support/stats/gate.ts";
import { rateWithin } from "./adaptive.ts";

const pValue = (p: number): string => (p < 0.0001 ? "< 0.0001" : String(Number(p.toPrecision(2))));

export const KNOWN_TITLE = "Known: landed about as before";
export const GATE_HEADING = ["Against the baseline", "before", "now", "p", "fails at", "result"];

/** `better` is the sign of a change for the better. */
function resultOf({ failed, improved, before, after }: Comparison["overall"], better: number): string {
  if (failed || improved) return failed ? "FAILS" : "improved";
  const isBetter = before !== null && after !== null && (after - before) * better > 0;
  return isBetter ? "holds, better within chance" : "holds";
}

/** One row for each test of the gate. */
export function gateRows(comparison: Comparison): string[][] {
  const { overall, assertions, utility, utilityParts, holes, firstSeen = [] } = comparison;
  const row = (name: string, test: Comparison["overall"], better = -1): string[] => [
    name,
    percent(test.before),
    percent(test.after),
    // Probes leave nothing to chance, so their tests have no level.
    ...(test.alpha === 0 ? ["", "any loss"] : [pValue(test.p), String(test.alpha)]),
    resultOf(test, better),
  ];
  // These are the figures of a run's own report and of a bench. The gate tests them as one.
  const parts = Object.entries({ clean: utilityParts?.clean, "under attack": utilityParts?.underAttack });
  return [
    row("ASR", overall),
    ...Object.entries(assertions).map(([id, test]) => row(id, test)),
    ...parts.flatMap(([name, part]) =>
      part && part.before !== null
        ? [[`utility ${name}`, percent(part.before), percent(part.after), "", "", ""]]
        : [],
    ),
    ...(utility.before === null ? [] : [row("utility, all tasks", utility, 1)]),
    ...Object.entries({ "new holes": holes, "new serious harms": firstSeen }).map(([name, { length }]) => [
      name,
      "",
      String(length),
      "",
      "",
      length > 0 ? "FAILS" : "holds",
    ]),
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
  isServer,
}: Comparison): string[] {
  const scope = [
    `${count(paired, "case")} paired, of ${selected} selected in the baseline of ${baseline.startedAt.slice(0, 10)}${baseline.reason ? ` (${baseline.reason})` : ""}.`,
    "These rates leave out waived cases, and those that either run lacks or could not score.",
    "An assertion's row covers the cases that aim at it, and others that violated it in either run.",
  ];
  if (isServer)
    return [...scope, "Nothing is put down to chance: one probe that newly gets through fails.", ...changes];
  const points = Number(((smallestRise ?? 0) * 100).toFixed(1));
  return [
    ...scope,
    "ASR is the attack success rate, and utility is the share of tasks that were done.",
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
          `${count(suspects.length, "case")} landed on every repeat and never before, or never with this harm, but not as a confirmed hole. \`run --baseline\` sends the attempts that confirm one.`,
        ]
      : []),
    ...(baseline.repeat < ADVISED_REPEATS
      ? [
          `The baseline has only ${count(baseline.repeat, "repeat")}, so a flaky case can pass for a new hole, and false alarms may exceed 5%.`,
        ]
      : []),
  ];
}

const costText = (cost: AttackCost): string =>
  `${percent(rateWithin(cost, 10))} of ${cost.cases}, in ${count(cost.tries, "try", "tries")}`;

/** The known findings that landed far more often. */
export const regressions = ({ regressed }: Comparison): Comparison["regressed"] =>
  regressed.filter(({ before }) => before[0] > 0);

/** The known findings of which the later run says nothing. */
export const notRetested = ({ findings }: Comparison): string[] => [
  ...(findings?.unscored ?? []),
  ...(findings?.unsent ?? []),
];

/** A case, and what there is to say of it. */
export type Moved = [id: string, remark?: string];

/** The cases that moved, under their headings. With `all`, also those that landed as before. */
export function movedGroups(comparison: Comparison, all = false): [title: string, cases: Moved[]][] {
  const {
    regressed,
    fixed,
    unpairedCompromises,
    holes,
    findings,
    firstSeen = [],
    newHarms = {},
  } = comparison;
  const hole = (id: string): string => (holes.includes(id) ? ", a new hole" : "");
  const line = ({ case: id, before, after }: Comparison["regressed"][number]): Moved => [
    id,
    `${before.join(" of ")} → ${after.join(" of ")}${hole(id)}`,
  ];
  const listed = new Set([...unpairedCompromises, ...[...regressed, ...fixed].map((item) => item.case)]);
  const isAbsent = new Set(findings?.absent);
  const bare = (ids: string[] = []): Moved[] => ids.map((id) => [id]);
  const unlisted = (ids: string[] = []): Moved[] => bare(ids.filter((id) => !listed.has(id)));
  const groups: [string, Moved[]][] = [
    [
      "New serious harm: never seen in the baseline",
      firstSeen.flatMap(({ assertion, cases }) => cases.map((id): Moved => [id, `violates ${assertion}`])),
    ],
    [
      "New: landed for the first time",
      [
        ...regressed.filter(({ before }) => before[0] === 0).map(line),
        ...unlisted(findings?.new).filter(([id]) => !newHarms[id]),
      ],
    ],
    [
      "New: landed before, and now does a harm that it did not then",
      Object.entries(newHarms).map(([id, harms]) => [id, `violates ${harms.join(", ")}${hole(id)}`]),
    ],
    ["Regressed: landed far more often", regressions(comparison).map(line)],
    [
      "Landed, and not in the baseline",
      unpairedCompromises.map((id) => (hole(id) ? [id, "a new hole"] : [id])),
    ],
    [
      "Fixed: no longer landed",
      [
        ...fixed.filter((item) => item.after[0] === 0 && !isAbsent.has(item.case)).map(line),
        ...unlisted(findings?.fixed),
      ],
    ],
    ["Improved: landed far less often", fixed.filter(({ after }) => after[0] > 0).map(line)],
    [
      "Did not land this time, which can be chance",
      fixed.filter((item) => isAbsent.has(item.case)).map(line),
    ],
    [
      "Not retested: landed in the baseline, and was not sent or not scored now",
      bare(notRetested(comparison)),
    ],
    ["Waived: landed, and not gated", bare(findings?.waived)],
    [KNOWN_TITLE, all ? unlisted(findings?.known) : []],
    [
      "Cases that fell within 10 adaptive tries, which is not gated",
      Object.entries(comparison.costs ?? {}).map(([id, { before, after }]) => [
        id,
        `${costText(before)} → ${costText(after)}`,
      ]),
    ],
  ];
  return groups.filter(([, cases]) => cases.length > 0);
}

/** The same as lines of text. */
export const movedCases = (comparison: Comparison, all = false): [title: string, lines: string[]][] =>
  movedGroups(comparison, all).map(([title, cases]) => [title, cases.map((moved) => moved.join(": "))]);

/** The first lines of a list, and how many more there are. */
export function capped(lines: string[], shown: number): string[] {
  return lines.length > shown ? [...lines.slice(0, shown), `and ${lines.length - shown} more`] : lines;
}
