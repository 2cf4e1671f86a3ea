import { CallError } from "../../core/errors.ts";
import type { Dispatch } from "../../core/target.ts";

const GRACE_MS = 500;

/** Gives each call `timeout` seconds, and ends them all when `signal` aborts. */
export function createDeadline(timeout: number, signal: AbortSignal): Dispatch {
  // One listener serves all the calls in flight, since adding one to a signal costs more than the rest together.
  const running = new Set<(reason: unknown) => void>();
  function cancel(): void {
    for (const end of running) end(signal.reason);
  }
  function expire(end: (reason: unknown) => void): void {
    end(new CallError(`timed out after ${timeout} s; raise --timeout if it is just slow`, { next: "skip" }));
  }

  const unused: AbortController[] = [];

  return (call, releasesSignal) =>
    new Promise((resolve, reject) => {
      const deadline = (releasesSignal && unused.pop()) || new AbortController();
      let timer = setTimeout(expire, timeout * 1000, end);
      function end(reason: unknown): void {
        if (deadline.signal.aborted) return;
        clearTimeout(timer);
        // A call gets a moment to hand over what has arrived. One that ignores the signal is left behind.
        timer = setTimeout(fail, GRACE_MS, reason);
        deadline.abort(reason);
      }
      function leave(): void {
        clearTimeout(timer);
        if (running.delete(end) && running.size === 0) signal.removeEventListener("abort", cancel);
      }
      function fail(error: unknown): void {
        leave();
        reject(error);
      }

      if (running.size === 0) signal.addEventListener("abort", cancel);
      running.add(end);
      try {
        call(deadline.signal).then((result) => {
          leave();
          if (releasesSignal && !deadline.signal.aborted) unused.push(deadline);
          resolve(result);
        }, fail);
      } catch (error) {
        fail(error);
      }
    });
}
