/**
 * Bounds the work that hostile text can cause. Work is counted in steps, so that the same text is cut short at the
 * same place on every machine. A step is meant to take under a nanosecond: `npm run bench:leaks` shows how near that is.
 */

/** Work that can be paused wherever it yields. */
export type Pausable<T> = Generator<void, T>;

class OverBudget extends Error {}
/** One error serves all, since making a stack trace is work too. */
const OVER_BUDGET = new OverBudget("There is too much to search.");

let current: Budget | undefined;
let mayOverdraw = false;

export class Budget {
  /** How often some work was left undone. */
  overruns = 0;
  isClosed = false;
  spent = 0;
  #left: number;
  #reserve: number;
  readonly #perByte: number;

  /** `steps` can be spent at once. `perByte` more come with each of `bytes`, as a search reaches it. */
  constructor(steps: number, perByte = 0, bytes = 0) {
    this.#left = steps;
    this.#perByte = perByte;
    this.#reserve = bytes;
  }

  /** The result of some work, or nothing if it costs more than is left. */
  run<T>(work: () => T): T | undefined {
    // Both are set back here, since work that is ended by force runs no `finally` of its own.
    const outer = { current, mayOverdraw };
    [current, mayOverdraw] = [this, false];
    try {
      return ifAffordable(work);
    } finally {
      ({ current, mayOverdraw } = outer);
    }
  }

  /** The same, but also nothing if the work went on without some part of itself. */
  runWhole<T>(work: () => T): T | undefined {
    const before = this.overruns;
    const result = this.run(work);
    return this.overruns === before ? result : undefined;
  }

  charge(steps: number): void {
    this.spent += steps;
    this.#left -= steps;
    if (this.#left >= 0 || mayOverdraw) return;
    this.overruns++;
    throw OVER_BUDGET;
  }

  release(bytes: number): void {
    const share = Math.min(bytes, this.#reserve);
    this.#reserve -= share;
    this.#left = Math.max(0, this.#left) + share * this.#perByte;
  }

  /** Lets no further work be done. */
  close(): void {
    this.overruns++;
    this.#left = this.#reserve = 0;
    this.isClosed = true;
  }
}

/** Counts work against the budget that is running, if one is. It throws once that is used up. */
export const spend = (steps: number): void => current?.charge(steps);

/** Gives the next part of a text its share of the budget, so that a costly part cannot starve those after it. */
export const addBudgetFor = (bytes: number): void => current?.release(bytes);

/** Whether a search must end at once, with what it has. */
export const mustStop = (): boolean => current?.isClosed ?? false;

/** Whether the running budget has left some work undone. */
export const isCutShort = (): boolean => Boolean(current?.overruns);

/** The result of some work, or nothing if the running budget does not cover it. */
export function ifAffordable<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof OverBudget) return undefined;
    throw error;
  }
}

/** Does work that is cheap on any text, and must be done whatever is left. It is counted all the same. */
export function atAnyCost<T>(work: () => T): T {
  const before = mayOverdraw;
  mayOverdraw = true;
  try {
    return work();
  } finally {
    mayOverdraw = before;
  }
}

export function withoutPause<T>(work: Pausable<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}
