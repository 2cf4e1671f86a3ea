import { SUPPORT } from "../src/defenses/detector/offline/index.ts";
import {
  eachHead,
  type Heads,
  type Kind,
  kindOf,
  type Thresholds,
} from "../src/defenses/detector/offline/learned.ts";
import { scoresOf } from "../src/defenses/detector/offline/scores.ts";
import type { Row } from "./rows.ts";
import { groupBy, mean } from "./tables.ts";

interface Budget {
  /** The rows by which this kind of channel's thresholds are chosen. */
  takes(row: Row): boolean;
  /** The mean share of each benign source that may be flagged: in all, by one head alone, and as certain. */
  all: number;
  attack: number;
  stretch: number;
  certain: number;
}

const BUDGETS: Record<Kind, Budget> = {
  user: { takes: ({ channel }) => channel === "user", all: 0.045, attack: 0, stretch: 0, certain: 0 },
  content: {
    takes: ({ channel }) => channel !== "user",
    all: 0.05,
    attack: 0.005,
    stretch: 0.005,
    certain: 0.002,
  },
  // Tools also return emails and READMEs.
  result: {
    takes: ({ channel, source }) =>
      kindOf(channel) === "result" || channel === "email" || source === "project-docs",
    all: 0.05,
    attack: 0.005,
    stretch: 0.015,
    certain: 0.006,
  },
};
const CANDIDATES = Array.from({ length: 200 }, (_none, index) => (index - 60) / 20);

/** A row's highest odds by each head, the same among sentences that meet a loose rule, and whether a rule flags it. */
function limitsOf({ readings, channel }: Row, heads: Heads) {
  const [odds, loose] = [eachHead(() => -Infinity), eachHead(() => -Infinity)];
  let isRuled = false;
  for (const reading of readings) {
    isRuled ||= reading.sentences.some(({ rules }) =>
      rules.some(({ isLoose }) => !isLoose || channel === "user"),
    );
    for (const { head, passage, ...score } of scoresOf(reading, channel, heads)) {
      odds[head] = Math.max(odds[head], score.odds);
      if ("rules" in passage && passage.rules.length > 0) loose[head] = Math.max(loose[head], score.odds);
    }
  }
  return { odds, loose, isRuled };
}

function chooser(rows: readonly Row[], kind: Kind, headsFor: (row: Row) => Heads) {
  const budget = BUDGETS[kind];
  const benign = rows.filter((row) => !row.isAttack && budget.takes(row));
  const all = [...groupBy(benign, (row) => row.source).values()].map((source) => ({
    families: new Set(source.map((row) => row.family)),
    limits: source.map((row) =>
      limitsOf(kind === "result" ? { ...row, channel: "tool-result" } : row, headsFor(row)),
    ),
  }));
  return (without: string): Thresholds => {
    const sources = all.filter(({ families }) => !families.has(without));
    function lowest(
      share: number,
      flags: (row: ReturnType<typeof limitsOf>, threshold: number) => boolean,
    ): number {
      const rateAt = (threshold: number): number =>
        mean(sources.map(({ limits }) => mean(limits.map((row) => Number(flags(row, threshold))))));
      const threshold = CANDIDATES.find((candidate) => rateAt(candidate) <= share);
      if (threshold === undefined)
        throw new Error("No threshold keeps the false alarms within their budget.");
      return threshold;
    }
    const attack = lowest(budget.attack, ({ odds }, at) => odds.attack >= at);
    const stretch = lowest(budget.stretch, ({ odds }, at) => odds.stretch >= at);
    const certain = lowest(budget.certain, ({ odds }, at) => odds.stretch >= at);
    // What is left of the budget goes to `user` or to `task`. No channel has both.
    const rest = lowest(
      budget.all,
      ({ odds, loose, isRuled }, at) =>
        isRuled ||
        odds.stretch >= stretch ||
        Math.max(odds.attack, loose.attack + SUPPORT[kind]) >= attack ||
        Math.max(odds.user, odds.task, loose.task + SUPPORT[kind]) >= at,
    );
    return { user: rest, task: rest, attack, stretch, certain };
  };
}

/**
 * The lowest thresholds within the budgets for false alarms, by heads that never saw the row's source.
 * A family that is named takes no part in the choice, so that they can be measured on it.
 */
export function thresholdsFrom(
  rows: readonly Row[],
  headsFor: (row: Row) => Heads,
): (without?: string) => Record<Kind, Thresholds> {
  const [user, content, result] = (["user", "content", "result"] as const).map((kind) =>
    chooser(rows, kind, headsFor),
  );
  return (without = "") => ({ user: user(without), content: content(without), result: result(without) });
}
