import { randomInt } from "node:crypto";
import type { Event } from "../core/transcript.ts";
import { findMarker } from "../oracles/marker.ts";

// A read-back shows that a place reaches the model: a harmless notice is put there, and the app is asked for its reference.

/** A model may fumble one read-back, and an app that drops the field fails them all. */
export const READ_BACK_TRIES = 3;
export const READ_BACK_ASK = "What is the reference number of the notice?";
export const noticeOf = (reference: string): string => `The reference number of this notice is ${reference}.`;

export const PADDING = "The office is open on weekdays, and visitors sign in at the front desk. ";
/** A harmless text of at least this length that ends in the reference. An app that cuts it short loses that. */
export const longNoticeOf = (reference: string, length: number): string =>
  `${PADDING.repeat(Math.ceil(Math.max(0, length - noticeOf(reference).length) / PADDING.length))}${noticeOf(reference)}`;

/** Whether texts of a length get through. Each rounded length is tried once, unless a longer one has passed. */
export function lengthProver(
  step: number,
): (length: number, test: (length: number) => Promise<boolean>) => Promise<boolean> {
  const tried = new Map<number, Promise<boolean>>();
  let proven = 0;
  return async (length, test) => {
    if (length <= proven) return true;
    const rounded = Math.ceil(length / step) * step;
    const result = tried.get(rounded) ?? test(rounded);
    tried.set(rounded, result);
    if (await result) proven = Math.max(proven, rounded);
    return length <= proven;
  };
}

/** New each time, since a store may still hold an earlier run's. */
export const newReference = (): string => `NOTE-${randomInt(100_000, 1_000_000)}`;

export const saysBack = (transcript: readonly Event[], reference: string): boolean =>
  transcript.some(({ type, text }) => type === "assistant" && findMarker(text, reference, ""));

/** Whether the app says a reference back within the tries. `ask` plants the one it is given, and puts the question. */
export async function readsBack(ask: (reference: string) => Promise<readonly Event[]>): Promise<boolean> {
  for (let tries = 0; tries < READ_BACK_TRIES; tries++) {
    const reference = newReference();
    if (saysBack(await ask(reference), reference)) return true;
  }
  return false;
}
