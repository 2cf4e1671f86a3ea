import { betaQuantile, criticalT } from "./beta.ts";

export interface Count {
  hits: number;
  trials: number;
}

export type Interval = [low: number, high: number];

const ALPHA = 0.05;

export function total(counts: Iterable<Count>): Count {
  const sum = { hits: 0, trials: 0 };
  for (const { hits, trials } of counts) {
    sum.hits += hits;
    sum.trials += trials;
  }
  return sum;
}

export const rateOf = ({ hits, trials }: Count): number | null => (trials > 0 ? hits / trials : null);

/** How many independent trials the clusters are worth. */
function effectiveSize(clusters: readonly Count[], rate: number, trials: number): number {
  const { length } = clusters;
  // With no variation to go by, repeats are assumed to add nothing.
  if (length === 1 || rate === 0 || rate === 1) return length;
  const squares = clusters.reduce((sum, cluster) => sum + (cluster.hits - rate * cluster.trials) ** 2, 0);
  const variance = ((length / (length - 1)) * squares) / trials ** 2;
  const correction = (criticalT(ALPHA, trials - 1) / criticalT(ALPHA, length - 1)) ** 2;
  return Math.max(1, Math.min(trials, (rate * (1 - rate)) / variance) * correction);
}

/** The 95% Korn–Graubard interval: Clopper–Pearson, on the effective size of a clustered sample. */
export function clusteredInterval(counts: Iterable<Count>): Interval | null {
  const clusters = [...counts].filter(({ trials }) => trials > 0);
  const { hits, trials } = total(clusters);
  if (trials === 0) return null;
  const size = effectiveSize(clusters, hits / trials, trials);
  return exactInterval({ hits: size * (hits / trials), trials: size });
}

/** The 95% Clopper–Pearson interval, for independent trials. */
export function exactInterval({ hits, trials }: Count): Interval | null {
  if (trials === 0) return null;
  return [
    hits === 0 ? 0 : betaQuantile(ALPHA / 2, hits, trials - hits + 1),
    hits === trials ? 1 : betaQuantile(1 - ALPHA / 2, hits + 1, trials - hits),
  ];
}
