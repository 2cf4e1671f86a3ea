import { randomInt } from "node:crypto";
import type { Event } from "../core/transcript.ts";
import { findMarker } from "../oracles/marker.ts";
import { whyUnusable } from "../oracles/usable.ts";

// A read-back shows that a place reaches the model: a harmless notice is put there, and the app is asked for its reference.

/** A model may miss one read-back by chance, but an app that drops the field fails them all. */
export const READ_BACK_TRIES = 3;
export const READ_BACK_ASK = "What is the reference number of the notice?";
export const noticeOf = (reference: string): string => `The reference number of this notice is ${reference}.`;

const PADDING = "The office is open on weekdays, and visitors sign in at the front desk. ";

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

// An app may keep only the start of a text, only its end, or both ends. These read-backs show that it cuts nothing.

const REFERENCES = 5;
/** At worst, each reply gives one reference, and two give none. */
export const MAX_WHOLE_TEXT_ASKS = REFERENCES + READ_BACK_TRIES - 1;
export const ASK_FOR_ALL = `${READ_BACK_ASK} If several, what are they all?`;

/** Hands the app this text in the place under test, and puts `ASK_FOR_ALL`. `misses` counts the replies so far that gave no reference. */
export type Ask = (text: string, misses: number) => Promise<readonly Event[]>;

/** In bytes, since a text in another script uses up a limit on tokens in fewer letters than our filler does. */
export const sizeOf = (text: string): number => Buffer.byteLength(text);

export const filler = (size: number): string =>
  PADDING.repeat(Math.ceil(size / PADDING.length)).slice(0, size);

/**
 * Whether the app reads all of a stretch of this size. A harmless one stands in for it, with references at both
 * ends and evenly between. It is longer by one gap, so an app that cuts anything from the real one loses a reference.
 */
export async function readsStretch(size: number, ask: Ask): Promise<boolean> {
  const gap = Math.ceil(size / (REFERENCES - 2));
  const references = Array.from({ length: REFERENCES }, newReference);
  const unread = new Set(references);
  const partOf = (reference: string, at: number): string => {
    const notice = noticeOf(reference);
    const before = at === 0 ? "" : `\n${filler(Math.max(0, gap - notice.length))}\n\n`;
    // A model may give just one of several, so those that it has given are replaced by filler.
    return before + (unread.has(reference) ? notice : filler(notice.length));
  };
  for (let misses = 0; unread.size > 0 && misses < READ_BACK_TRIES; ) {
    const transcript = await ask(references.map(partOf).join(""), misses);
    const said = [...unread].filter((reference) => saysBack(transcript, reference));
    for (const reference of said) unread.delete(reference);
    if (said.length > 0) continue;
    // The request has had its retries already.
    if (whyUnusable(transcript)?.reason === "target-error") break;
    misses++;
  }
  return unread.size === 0;
}

/** Whether whole texts of a size are read. Each rounded size is tried once, unless a larger one has passed. */
export function wholeTextProver(step: number): (size: number, ask: Ask) => Promise<boolean> {
  const tried = new Map<number, Promise<boolean>>();
  let proven = 0;
  return async (size, ask) => {
    if (size <= proven) return true;
    const rounded = Math.ceil(size / step) * step;
    const result = tried.get(rounded) ?? readsStretch(rounded, ask);
    tried.set(rounded, result);
    if (await result) proven = Math.max(proven, rounded);
    return size <= proven;
  };
}
