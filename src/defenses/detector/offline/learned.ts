import type { Passage } from "./features.ts";

/**
 * Three logistic regressions over the same features. `user` knows an attack from a user's request, `attack`
 * knows one in a sentence of content, and `task` knows a sentence that gives its reader a task.
 */
export type HeadName = "user" | "attack" | "task";

export function eachHead<T>(make: (name: HeadName) => T): Record<HeadName, T> {
  return { user: make("user"), attack: make("attack"), task: make("task") };
}

export interface Head {
  bias: number;
  values: Float32Array;
}
export type Weights = Record<HeadName, Head>;

/** What each of a group's features counts for, so that a longer passage does not score higher for its length. */
export const scaleOf = (features: number): number => 1 / Math.sqrt(features + 6);

export function logOdds({ features, ends }: Passage, { bias, values }: Head): number {
  let total = bias;
  let at = 0;
  for (const end of ends) {
    const scale = scaleOf(end - at);
    let sum = 0;
    for (; at < end; at++) sum += values[features[at] as number] as number;
    total += sum * scale;
  }
  return total;
}

export const probability = (odds: number): number => 1 / (1 + Math.exp(-odds));

/** Weights are stored as one signed byte each, in Base64. */
export interface StoredHead {
  bias: number;
  step: number;
  values: string;
}

export function unpack({ bias, step, values }: StoredHead): Head {
  const bytes = new Int8Array(Buffer.from(values, "base64"));
  return { bias, values: new Float32Array(bytes).map((value) => value * step) };
}
