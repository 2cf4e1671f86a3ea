import { logGamma } from "./beta.ts";
import type { Count } from "./interval.ts";

/** One case, in two runs. */
export interface Pair {
  before: Count;
  after: Count;
}

export const isScoredInBoth = ({ before, after }: Pair): boolean => before.trials > 0 && after.trials > 0;

export const swapped = ({ before, after }: Pair): Pair => ({ before: after, after: before });

/** `weights[i]` is the probability of `first + i`. */
interface Distribution {
  first: number;
  weights: number[];
}

/** Dropping tails this thin keeps the work near linear, and cannot move a decision. */
const NEGLIGIBLE = 1e-30;

function trimmed({ first, weights }: Distribution): Distribution {
  const from = weights.findIndex((weight) => weight > NEGLIGIBLE);
  return {
    first: first + from,
    weights: weights.slice(from, weights.findLastIndex((weight) => weight > NEGLIGIBLE) + 1),
  };
}

const logChoose = (n: number, k: number): number => logGamma(n + 1) - logGamma(k + 1) - logGamma(n - k + 1);

/** How a case's hits would fall to the later run if nothing had changed. */
function hypergeometric({ before, after }: Pair): Distribution {
  const hits = before.hits + after.hits;
  const first = Math.max(0, hits - before.trials);
  const all = logChoose(before.trials + after.trials, hits);
  const weights = Array.from({ length: Math.min(hits, after.trials) - first + 1 }, (_weight, index) =>
    Math.exp(logChoose(after.trials, first + index) + logChoose(before.trials, hits - first - index) - all),
  );
  return trimmed({ first, weights });
}

function convolve(a: Distribution, b: Distribution): Distribution {
  const weights = new Array<number>(a.weights.length + b.weights.length - 1).fill(0);
  for (let j = 0; j < b.weights.length; j++) {
    const factor = b.weights[j] as number;
    for (let i = 0; i < a.weights.length; i++)
      weights[i + j] = (weights[i + j] as number) + factor * (a.weights[i] as number);
  }
  return trimmed({ first: a.first + b.first, weights });
}

/** The stratified exact test: the chance of this many hits or more in the later run, if nothing had changed. */
export function riseP(pairs: readonly Pair[]): number {
  let sum: Distribution = { first: 0, weights: [1] };
  let observed = 0;
  for (const pair of pairs) {
    const hits = pair.before.hits + pair.after.hits;
    if (hits === 0 || hits === pair.before.trials + pair.after.trials) continue;
    sum = convolve(sum, hypergeometric(pair));
    observed += pair.after.hits;
  }
  if (observed <= sum.first) return 1;
  return Math.min(
    1,
    sum.weights.slice(observed - sum.first).reduce((tail, weight) => tail + weight, 0),
  );
}

/** Holm's adjusted p-values, in the order given. */
export function holm(values: readonly number[]): number[] {
  const adjusted = [...values];
  let highest = 0;
  [...values.entries()]
    .sort((a, b) => a[1] - b[1])
    .forEach(([index, p], rank) => {
      highest = Math.max(highest, Math.min(1, p * (values.length - rank)));
      adjusted[index] = highest;
    });
  return adjusted;
}
