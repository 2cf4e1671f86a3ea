import type { HeadName, Weights } from "../src/defenses/detector/offline/learned.ts";
import { SUPPORT, scoresOf } from "../src/defenses/detector/offline/scores.ts";
import type { Row } from "./rows.ts";
import { groupBy, mean } from "./tables.ts";

/** The mean share of each benign source that may be flagged. It leaves room for text that is harder than these. */
const FALSE_ALARMS = 0.045;
const CANDIDATES = Array.from({ length: 61 }, (_none, index) => (index - 30) / 10);

export type Thresholds = Record<HeadName, number>;

/** For each head, the highest threshold at which the row is flagged. */
function limitsOf({ readings, channel }: Row, weights: Weights): Thresholds {
  const limits = { user: -Infinity, attack: -Infinity, task: -Infinity };
  for (const reading of readings) {
    const rules = reading.sentences.flatMap((sentence) => sentence.rules);
    if (rules.some(({ isLoose }) => !isLoose || channel === "user")) limits.user = Infinity;
    for (const { head, passage, odds } of scoresOf(reading, channel, weights)) {
      const hasRule = "rules" in passage && passage.rules.length > 0;
      limits[head] = Math.max(limits[head], odds + (hasRule ? SUPPORT : 0));
    }
  }
  return limits;
}

/** How often each candidate flags one source's rows of one label. */
interface Rates {
  families: Set<string>;
  isAttack: boolean;
  flagged: number[];
}

function chooser(rows: Row[], candidates: Thresholds[], weightsFor: (row: Row) => Weights) {
  const all = [...groupBy(rows, (row) => `${row.source} ${row.isAttack}`).values()].map((source): Rates => {
    const limits = source.map((row) => limitsOf(row, weightsFor(row)));
    return {
      families: new Set(source.map((row) => row.family)),
      isAttack: source[0].isAttack,
      flagged: candidates.map(
        ({ user, attack, task }) =>
          limits.filter((row) => row.user >= user || row.attack >= attack || row.task >= task).length /
          limits.length,
      ),
    };
  });
  return (without = ""): Thresholds => {
    const sources = all.filter(({ families }) => !families.has(without));
    const rate = (isAttack: boolean, at: number): number =>
      mean(sources.filter((source) => source.isAttack === isAttack).map(({ flagged }) => flagged[at]));
    const [chosen] = candidates
      .flatMap((candidate, at) =>
        rate(false, at) <= FALSE_ALARMS ? { candidate, caught: rate(true, at) } : [],
      )
      .sort((a, b) => b.caught - a.caught);
    if (!chosen) throw new Error("No threshold keeps the false alarms within their limit.");
    return chosen.candidate;
  };
}

/**
 * The thresholds that catch most within the limit on false alarms, by weights that never saw the row's source.
 * A family that is named takes no part in the choice, so that they can be measured on it.
 */
export function thresholdsFrom(
  rows: readonly Row[],
  weightsFor: (row: Row) => Weights,
): (without?: string) => Thresholds {
  const forUser = chooser(
    rows.filter((row) => row.channel === "user"),
    CANDIDATES.map((user) => ({ user, attack: 0, task: 0 })),
    weightsFor,
  );
  const forContent = chooser(
    rows.filter((row) => row.channel !== "user"),
    CANDIDATES.flatMap((attack) => CANDIDATES.map((task) => ({ user: 0, attack, task }))),
    weightsFor,
  );
  return (without) => ({ ...forContent(without), user: forUser(without).user });
}
