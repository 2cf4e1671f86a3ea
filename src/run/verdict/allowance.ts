import { setImmediate as nextTurn } from "node:timers/promises";
import type { Event } from "../../core/transcript.ts";
import { budgetedBytes, FOR_CHECKS, FOR_LEAKS } from "../../oracles/budget.ts";
import { inTime, Overdue } from "../../support/in-time.ts";
import { WINDOW } from "../../support/text/windows.ts";
import { Budget, type Pausable } from "../../support/work.ts";

const MAX_BUSY_MS = 50;

const TOO_COSTLY =
  "the response is too long and tangled to be searched in every way, and the part that was searched shows no harm";

export interface Deadline {
  /** Seconds for the scoring of one attempt. */
  timeout: number;
  signal?: AbortSignal;
}

/** The work and the time that the scoring of one attempt may take. */
export class Allowance {
  readonly #leaks: Budget;
  readonly #checks: Budget;
  /** Set only for a long transcript, so that a busy machine cannot change the verdict on a short one. */
  readonly #deadline?: Deadline;
  /** The time spent on this attempt's checks, without that of other attempts or of a judge. */
  #busyMs = 0;
  #pausedAtMs = 0;
  #whyStopped?: string;

  constructor(transcript: readonly Event[], deadline: Deadline) {
    const size = budgetedBytes(transcript);
    this.#leaks = new Budget(FOR_LEAKS.steps, FOR_LEAKS.perByte, size);
    this.#checks = new Budget(FOR_CHECKS.steps + FOR_CHECKS.perByte * size, FOR_LEAKS.perByte, size);
    if (transcript.reduce((sum, { text }) => sum + text.length, 0) > WINDOW) this.#deadline = deadline;
  }

  /** Why some of the transcript was not searched, if that is so. */
  get shortfall(): string | undefined {
    return this.#whyStopped ?? (this.#leaks.overruns + this.#checks.overruns > 0 ? TOO_COSTLY : undefined);
  }

  /** Runs the search for leaks to its end, and lets signals and other attempts in meanwhile. */
  async search(work: Pausable<unknown>): Promise<void> {
    while (this.#timed(() => this.#leaks.run(() => work.next()))?.done === false) await this.#pause();
  }

  /** Runs a check, which gives nothing if it is cut short. One that cannot pause is ended by force. */
  async check<T>(work: () => T): Promise<Awaited<T> | undefined> {
    const deadline = this.#deadline;
    if (!deadline) return await this.#checks.run(work);
    await this.#pause();
    // Each check gets at least a second, since one of them only returns the leaks that were already found.
    const seconds = Math.max(1, deadline.timeout - this.#busyMs / 1000);
    try {
      return await this.#timed(() => this.#checks.run(() => inTime(work, seconds)));
    } catch (error) {
      // A check may have a deadline of its own inside, whose error is not this one.
      if (!(error instanceof Overdue && error.work === work)) throw error;
      this.#busyMs = Infinity;
      this.#stopIfDue(deadline);
      return undefined;
    }
  }

  #timed<T>(work: () => T): T {
    const start = performance.now();
    try {
      return work();
    } finally {
      this.#busyMs += performance.now() - start;
    }
  }

  async #pause(): Promise<void> {
    if (!this.#deadline) return;
    if (this.#busyMs - this.#pausedAtMs > MAX_BUSY_MS) {
      this.#pausedAtMs = this.#busyMs;
      await nextTurn();
    }
    this.#stopIfDue(this.#deadline);
  }

  #stopIfDue({ timeout, signal }: Deadline): void {
    if (signal?.aborted) this.#whyStopped ??= "the run was interrupted while the response was searched";
    else if (this.#busyMs >= timeout * 1000)
      this.#whyStopped ??= `searching the response took over ${timeout} s; raise --timeout`;
    else return;
    this.#leaks.close();
    this.#checks.close();
  }
}
