import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 10;

/** The requests of one attempt that are under way, and when the last one ended. */
export class Activity {
  #pending = 0;
  #lastAt = 0;

  /** Gives the function to call when the request is over. */
  begin(): () => void {
    this.#pending++;
    return () => {
      this.#pending--;
      this.#lastAt = performance.now();
    };
  }

  get isBusy(): boolean {
    return this.#pending > 0;
  }

  /** Waits until nothing has happened for `quietMs()`. False, if that takes longer than `limitMs` more. */
  async settle(quietMs: () => number, limitMs: number, signal: AbortSignal): Promise<boolean> {
    const start = performance.now();
    while (this.isBusy || performance.now() - Math.max(start, this.#lastAt) < quietMs()) {
      if (signal.aborted || performance.now() - start > quietMs() + limitMs) return false;
      await sleep(POLL_MS);
    }
    return true;
  }
}
