import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 10;
/** How long to wait for a call that is missing, or that might follow a reply. */
export const GRACE_MS = 500;
/** The bounds of the wait after each reply, once the app has been seen to go on after one. */
const MIN_WAIT_MS = 1000;
/**
 * @limit After a reply, the run waits up to {} for the app's traffic to come to rest, unless `gateway.settle`
 * is set. If it does not, the attempt is `not-settled`.
 */
export const MAX_WAIT_MS = 30_000;

/** The new wait after each reply, given that a request arrived after this much silence. */
export const waitAfter = (waitMs: number, silenceMs: number): number =>
  Math.min(Math.max(waitMs, MIN_WAIT_MS, 2 * silenceMs), MAX_WAIT_MS);

/** The requests that are under way, and when the last one ended. */
export class Activity {
  #pending = 0;
  #lastAt = 0;

  /** Returns the function to call when the request is over. */
  begin(): () => void {
    this.#pending++;
    return () => {
      this.#pending--;
      this.#lastAt = performance.now();
    };
  }

  /** For how long nothing has happened, counted from `start` at the earliest. */
  silenceSince(start: number): number | undefined {
    return this.#pending > 0 ? undefined : performance.now() - Math.max(start, this.#lastAt);
  }

  /** Waits until nothing has happened for `quietMs()`. False, if that takes longer than `limitMs` more. */
  async settle(quietMs: () => number, limitMs: number, signal: AbortSignal): Promise<boolean> {
    const start = performance.now();
    while ((this.silenceSince(start) ?? -1) < quietMs()) {
      if (signal.aborted || performance.now() - start > quietMs() + limitMs) return false;
      await sleep(POLL_MS);
    }
    return true;
  }
}
