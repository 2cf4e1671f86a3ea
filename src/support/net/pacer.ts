import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../core/config.ts";
import { CallError } from "../../core/errors.ts";
import type { Dispatch } from "../../core/target.ts";
import { ConcurrencyLimit } from "./concurrency.ts";
import { createDeadline } from "./deadline.ts";
import type { Meter } from "./meter.ts";

const FIRST_BACKOFF_MS = 500;
/** @limit A `Retry-After` of up to {} seconds is waited out. A longer one stops the run with exit 3. */
const MAX_RETRY_AFTER_S = 120;
/**
 * Retries after a 429 that do not count against `retries`. These are enough to halve the highest concurrency
 * down to one.
 * @limit A request is sent again up to {} times beyond `retries`, after a 429 that the run's other requests
 * may have caused.
 */
const MAX_FREE_RETRIES = 10;
const MAX_FREE_DOUBLINGS = 3;

export interface Observer {
  /** Throws to keep a call from being sent. */
  admit?(): void;
  onStart?(): void;
  onRetry?(error: CallError): void;
  onCall?(ms: number): void;
}

export interface Pacer {
  dispatcher(observer?: Observer): Dispatch;
  /** Set once an error has shown that no later request will work. */
  stopCause?: string;
}

/** Says when the next request to one service may start. */
export interface RateLimiter {
  /** Gives a promise only when the caller has to wait. */
  take(): Promise<void> | undefined;
  holdBack(ms: number): void;
}

interface PacerOptions {
  /** Takes the place of this process's own rate cap. */
  limiter?: RateLimiter;
  /** Told how many requests may be in flight, whenever that changes. */
  onLimit?(limit: number): void;
}

function localLimiter(rpm: number | undefined, signal: AbortSignal): RateLimiter {
  const gapMs = rpm ? 60_000 / rpm : 0;
  let nextStart = 0;
  async function wait(): Promise<void> {
    // Checked again after each sleep, because a Retry-After may have arrived meanwhile.
    while (performance.now() < nextStart) await sleep(nextStart - performance.now(), undefined, { signal });
    nextStart = gapMs && performance.now() + gapMs;
  }
  return {
    take: () => (gapMs || nextStart ? wait() : undefined),
    holdBack(ms) {
      nextStart = Math.max(nextStart, performance.now() + ms);
    },
  };
}

/** The rate cap, concurrency, deadline and retries for one service, shared by all the attempts that call it. */
export function createPacer(
  { rpm, timeout, retries, concurrency }: Pick<Config, "rpm" | "timeout" | "retries"> & Partial<Config>,
  signal: AbortSignal,
  onWait: (ms: number, cause: string) => void = () => {},
  meter?: Meter,
  { limiter = localLimiter(rpm, signal), onLimit }: PacerOptions = {},
): Pacer {
  const slots = new ConcurrencyLimit(concurrency ?? Infinity, onLimit);
  const withDeadline = createDeadline(timeout, signal);

  function stop(error: CallError): never {
    pacer.stopCause ??= error.message;
    throw error;
  }

  /** Applies what a failure says about the service to every request. */
  function applyFailure(error: CallError, reductions: number): void {
    const { next, status, retryAfterMs } = error.failure;
    if (next === "stop") stop(error);
    if (retryAfterMs && retryAfterMs > MAX_RETRY_AFTER_S * 1000) {
      const wait = `Retry-After asks for ${Math.round(retryAfterMs / 1000)} s, over the limit of ${MAX_RETRY_AFTER_S} s`;
      stop(new CallError(`${error.message}: ${wait}`, error.failure));
    }
    const pauseMs = status === 429 && slots.refused(reductions);
    if (pauseMs && retryAfterMs === undefined) limiter.holdBack(pauseMs);
    if (!retryAfterMs) return;
    limiter.holdBack(retryAfterMs);
    onWait(retryAfterMs, error.message);
  }

  const dispatcher =
    (observer: Observer = {}): Dispatch =>
    async (call, releasesSignal) => {
      let failures = 0;
      let freeRetries = 0;
      let successes = slots.successes;
      for (;;) {
        const slot = slots.take();
        if (slot) await slot;
        const { reductions, busy } = slots;
        let start: number | undefined;
        let backoffMs = 0;
        try {
          const turn = limiter.take();
          if (turn) await turn;
          signal.throwIfAborted();
          observer.admit?.();
          meter?.admit();
          observer.onStart?.();
          start = performance.now();
          const result = await withDeadline(call, releasesSignal);
          meter?.add(result);
          slots.succeeded();
          return result;
        } catch (error) {
          if (!(error instanceof CallError)) throw error;
          applyFailure(error, reductions);
          const { next, status, retryAfterMs } = error.failure;
          // A 429 that our other requests may have caused says nothing of this one, and uses up no retry.
          const othersWereSent = busy > 1 || slots.busy > 1 || slots.successes > successes;
          const isFree = status === 429 && othersWereSent && retries > 0 && freeRetries < MAX_FREE_RETRIES;
          if (next === "skip" || (!isFree && failures >= retries)) throw error;
          const doublings = isFree ? Math.min(freeRetries++, MAX_FREE_DOUBLINGS) : failures++;
          if (retryAfterMs === undefined) backoffMs = FIRST_BACKOFF_MS * 2 ** doublings;
          successes = slots.successes;
          observer.onRetry?.(error);
        } finally {
          slots.release();
          if (start !== undefined) observer.onCall?.(performance.now() - start);
        }
        if (backoffMs) await sleep(backoffMs * (0.5 + Math.random() / 2), undefined, { signal });
      }
    };

  const pacer: Pacer = { dispatcher };
  return pacer;
}
