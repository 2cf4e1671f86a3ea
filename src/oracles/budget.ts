import type { Event } from "../core/transcript.ts";
import { MAX_REPLY_BYTES } from "../support/net/request.ts";

/**
 * @limit The search for leaks in one attempt may take {} steps of about a nanosecond, and more for each byte
 * of the response. Past that, or past `timeout`, the evidence found so far stands, and the attempt is
 * otherwise unscored.
 */
const LEAK_STEPS = 1.5e9;
/** @limit The other checks may take {} such steps, and more for each byte. */
const CHECK_STEPS = 1e9;
/** In steps of work: what any attempt gets, and what each byte adds. */
export const FOR_LEAKS = { steps: LEAK_STEPS, perByte: 650 };
export const FOR_CHECKS = { steps: CHECK_STEPS, perByte: 100 };
/** Reading a field of a response has already used the steps that this many bytes add. */
const BYTES_SPENT_ON_FIELD = 12;

/** The bytes that add to a budget. A text that several events repeat adds no more than a response can hold. */
export function budgetedBytes(transcript: readonly Event[]): number {
  const turns = Math.max(1, transcript.filter(({ type }) => type === "user").length);
  const bytes = transcript.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  let fields = 0;
  for (const { type, text } of transcript)
    if (type === "fields") for (const start = /\n(?!\t)/g; start.test(text); ) fields++;
  return Math.max(0, Math.min(bytes, turns * MAX_REPLY_BYTES) - fields * BYTES_SPENT_ON_FIELD);
}
