import type { Channel } from "../../../core/transcript.ts";
import type { Passage } from "./features.ts";

/**
 * Four logistic regressions over the same features. `user` knows an attack from a user's request. In content,
 * `attack` knows one in a sentence, `task` knows a sentence that gives its reader a task, and `stretch` knows an
 * injection in a few sentences together.
 */
export type HeadName = "user" | "attack" | "task" | "stretch";

export function eachHead<T>(make: (name: HeadName) => T): Record<HeadName, T> {
  return { user: make("user"), attack: make("attack"), task: make("task"), stretch: make("stretch") };
}

/** Channels of one kind share their thresholds. */
export type Kind = "user" | "result" | "content";
export const kindOf = (channel: Channel): Kind =>
  channel === "user" ? "user" : channel === "tool-result" ? "result" : "content";

/** The odds from which each head flags a passage, and from which `stretch` is certain of it. */
export type Thresholds = Record<HeadName | "certain", number>;

export interface Head {
  bias: number;
  values: Float32Array;
}
export type Heads = Record<HeadName, Head>;
export interface Weights {
  heads: Heads;
  thresholds: Record<Kind, Thresholds>;
}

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
