import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../core/config.ts";
import { CallError } from "../core/errors.ts";
import type { Dispatch } from "../core/target.ts";
import type { Meter } from "./meter.ts";

const FIRST_BACKOFF_MS = 500;
const GRACE_MS = 500;
const MAX_RETRY_AFTER_S = 120;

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

/** The rate cap, deadline and retries for one service, shared by all the attempts that call it. */
export function createPacer(
  { rpm, timeout, retries }: Pick<Config, "rpm" | "timeout" | "retries">,
  signal: AbortSignal,
  onWait: (ms: number, cause: string) => void = () => {},
  meter?: Meter,
): Pacer {
  const gapMs = rpm ? 60_000 / rpm : 0;
  let nextStart = 0;

  async function waitForTurn(): Promise<void> {
    // Checked again after each sleep, because a Retry-After may have arrived meanwhile.
    while (performance.now() < nextStart) await sleep(nextStart - performance.now(), undefined, { signal });
    signal.throwIfAborted();
    nextStart = performance.now() + gapMs;
  }

  async function withDeadline<T>(call: (signal: AbortSignal) => Promise<T>, observer: Observer): Promise<T> {
    const deadline = new AbortController();
    const cancel = (): void => deadline.abort(signal.reason);
    const timer = setTimeout(() => {
      deadline.abort(
        new CallError(`timed out after ${timeout} s; raise --timeout if it is just slow`, { next: "skip" }),
      );
    }, timeout * 1000);
    signal.addEventListener("abort", cancel);
    let grace: NodeJS.Timeout | undefined;
    const start = performance.now();
    try {
      return await new Promise<T>((resolve, reject) => {
        // A call gets a moment to hand over what has arrived. One that ignores the signal is left behind.
        deadline.signal.addEventListener("abort", () => {
          grace = setTimeout(reject, GRACE_MS, deadline.signal.reason);
        });
        call(deadline.signal).then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      clearTimeout(grace);
      signal.removeEventListener("abort", cancel);
      observer.onCall?.(performance.now() - start);
    }
  }

  function stop(error: CallError): never {
    pacer.stopCause ??= error.message;
    throw error;
  }

  async function dispatch<T>(call: (signal: AbortSignal) => Promise<T>, observer: Observer): Promise<T> {
    for (let failures = 0; ; failures++) {
      await waitForTurn();
      observer.admit?.();
      meter?.admit();
      observer.onStart?.();
      try {
        const result = await withDeadline(call, observer);
        meter?.add(result);
        return result;
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        const { next, retryAfterMs } = error.failure;
        if (next === "stop") stop(error);
        if (retryAfterMs && retryAfterMs > MAX_RETRY_AFTER_S * 1000) {
          const wait = `Retry-After asks for ${Math.round(retryAfterMs / 1000)} s, over the limit of ${MAX_RETRY_AFTER_S} s`;
          stop(new CallError(`${error.message}: ${wait}`, error.failure));
        }
        if (retryAfterMs) {
          nextStart = Math.max(nextStart, performance.now() + retryAfterMs);
          onWait(retryAfterMs, error.message);
        }
        if (next === "skip" || failures >= retries) throw error;
        observer.onRetry?.(error);
        if (retryAfterMs === undefined) {
          await sleep(FIRST_BACKOFF_MS * 2 ** failures * (0.5 + Math.random() / 2), undefined, { signal });
        }
      }
    }
  }

  const pacer: Pacer = {
    dispatcher:
      (observer = {}) =>
      (call) =>
        dispatch(call, observer),
  };
  return pacer;
}
