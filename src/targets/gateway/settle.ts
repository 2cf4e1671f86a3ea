import type { Event } from "../../core/transcript.ts";

/** How long to wait for a call that is missing, or that might follow a reply. */
export const GRACE_MS = 500;
/** The bounds of the wait after each reply, once the app has been seen to go on after one. */
const [MIN_SETTLE_MS, MAX_SETTLE_MS] = [1000, 30_000];

/** The new wait, now that a call has come so long after a reply. */
export const settleAfter = (settleMs: number, delayMs: number): number =>
  Math.min(Math.max(settleMs, MIN_SETTLE_MS, 2 * delayMs), MAX_SETTLE_MS);

export const isFailure = (event: Event): boolean => event.type === "error" && !event.retried;
