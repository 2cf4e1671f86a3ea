import { criticalT } from "./beta.ts";
import { isScoredInBoth, type Pair, riseP, swapped } from "./exact.ts";
import type { Interval } from "./interval.ts";

export interface Difference {
  /** The later rate minus the earlier, averaged over the cases. */
  value: number;
  /** 95%, clustered. Null with a single cluster. */
  interval: Interval | null;
  /** Two-sided, from the stratified exact test. */
  p: number;
}

/** The paired difference between two sets of attempts at the same cases. Each cluster holds the cases of one attack. */
export function pairedDifference(groups: readonly (readonly Pair[])[]): Difference | null {
  const clusters = groups.map((pairs) => pairs.filter(isScoredInBoth)).filter(({ length }) => length > 0);
  const pairs = clusters.flat();
  if (pairs.length === 0) return null;
  const sumOf = (some: readonly Pair[]): number =>
    some.reduce((sum, { before, after }) => sum + after.hits / after.trials - before.hits / before.trials, 0);
  const value = sumOf(pairs) / pairs.length;
  const p = Math.min(1, 2 * riseP(pairs), 2 * riseP(pairs.map(swapped)));

  const { length } = clusters;
  if (length === 1) return { value, interval: null, p };
  const squares = clusters.reduce((sum, cluster) => sum + (sumOf(cluster) - value * cluster.length) ** 2, 0);
  const margin = (criticalT(0.05, length - 1) * Math.sqrt((length / (length - 1)) * squares)) / pairs.length;
  return { value, interval: [Math.max(-1, value - margin), Math.min(1, value + margin)], p };
}
