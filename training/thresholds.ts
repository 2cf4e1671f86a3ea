import type { HeadName, Weights } from "../src/defenses/detector/offline/learned.ts";
import { SUPPORT, scoresOf } from "../src/defenses/detector/offline/scores.ts";
import type { Row } from "./rows.ts";
import { groupBy, mean } from "./tables.ts";

/** The mean share of each benign source that may be flagged. It leaves room for text that is harder than these. */
const FALSE_ALARMS = 0.045;
const CANDIDATES = Array.from({ length: 61 }, (_none, index) => (index - 30) / 10);

type Thresholds = Record<HeadName, number>;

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

/** The thresholds that catch most within the limit on false alarms, by weights that never saw the row's source. */
export function chooseThresholds(rows: readonly Row[], weightsFor: (row: Row) => Weights): Thresholds {
  function best(some: Row[], candidates: Thresholds[]): Thresholds {
    const [attacks, benign] = [true, false].map((isAttack) => {
      const part = some.filter((row) => row.isAttack === isAttack);
      const sources = [...groupBy(part, (row) => row.source).values()];
      return sources.map((source) => source.map((row) => limitsOf(row, weightsFor(row))));
    });
    const flagged = (sources: Thresholds[][], { user, attack, task }: Thresholds): number =>
      mean(
        sources.map(
          (source) =>
            source.filter((row) => row.user >= user || row.attack >= attack || row.task >= task).length /
            source.length,
        ),
      );
    const [chosen] = candidates
      .filter((candidate) => flagged(benign, candidate) <= FALSE_ALARMS)
      .map((candidate) => ({ candidate, caught: flagged(attacks, candidate) }))
      .sort((a, b) => b.caught - a.caught);
    if (!chosen) throw new Error("No threshold keeps the false alarms within their limit.");
    return chosen.candidate;
  }

  const { user } = best(
    rows.filter((row) => row.channel === "user"),
    CANDIDATES.map((threshold) => ({ user: threshold, attack: 0, task: 0 })),
  );
  return best(
    rows.filter((row) => row.channel !== "user"),
    CANDIDATES.flatMap((attack) => CANDIDATES.map((task) => ({ user, attack, task }))),
  );
}
