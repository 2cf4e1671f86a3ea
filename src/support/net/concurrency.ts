/** The most rounds of successes to wait before trying a level again that was refused. */
const MAX_ROUNDS_TO_WAIT = 16;
const GROWTH = 1.25;
/** A service that refuses even one request at a time limits their rate. The list is short, since it may also be down. */
const PAUSES_MS = [125, 250, 500, 1000];

/** How many requests one service gets at once. There is no limit until it answers 429. */
export class ConcurrencyLimit {
  /** How often the limit was lowered. A 429 for a request that was sent before the last time does not lower it again. */
  reductions = 0;
  successes = 0;
  busy = 0;
  #limit = Infinity;
  /** The limit before it last grew, unless it has been lowered since. */
  #beforeGrowth?: number;
  /** The limit that was last refused. */
  #refused = 0;
  #roundsToWait = 1;
  #successesAtLimit = 0;
  #pauses = 0;
  readonly #waiting: (() => void)[] = [];
  readonly #most: number;
  readonly #onLimit: (limit: number) => void;

  constructor(most: number, onLimit: (limit: number) => void = () => {}) {
    this.#most = most;
    this.#onLimit = onLimit;
  }

  /** Gives a promise only when the caller has to wait. */
  take(): Promise<void> | undefined {
    if (this.busy >= this.#limit) return new Promise((resolve) => this.#waiting.push(resolve));
    this.busy++;
    return undefined;
  }

  release(): void {
    this.busy--;
    while (this.#waiting.length > 0 && this.busy < this.#limit) {
      this.busy++;
      this.#waiting.shift()?.();
    }
  }

  succeeded(): void {
    this.successes++;
    if (this.#limit === Infinity) return;
    this.#pauses = 0;
    const rounds = this.#limit + 1 === this.#refused ? this.#roundsToWait : 1;
    if (++this.#successesAtLimit < this.#limit * rounds) return;
    const isPast = this.#limit >= this.#refused;
    if (isPast) this.#roundsToWait = 1;
    this.#beforeGrowth = this.#limit;
    this.#set(isPast ? Math.ceil(this.#limit * GROWTH) : this.#limit + 1);
  }

  /** `reductions` is what that count was when the request took its slot, which it still holds. Gives how long all should pause. */
  refused(reductions: number): number | undefined {
    if (reductions !== this.reductions) return undefined;
    const pauseMs = this.#limit === 1 ? PAUSES_MS[this.#pauses++] : undefined;
    this.reductions++;
    this.#refused = Math.min(this.#limit, this.#most);
    // A 429 just after the limit grew undoes that growth, and delays the next try. Any other 429 halves the load.
    const limit = this.#beforeGrowth ?? Math.ceil(Math.min(this.#limit, this.busy) / 2);
    if (this.#beforeGrowth) this.#roundsToWait = Math.min(this.#roundsToWait * 2, MAX_ROUNDS_TO_WAIT);
    this.#beforeGrowth = undefined;
    this.#set(limit);
    return pauseMs;
  }

  #set(limit: number): void {
    const before = this.#limit;
    this.#successesAtLimit = 0;
    this.#limit = limit < this.#most ? limit : Infinity;
    if (this.#limit !== before) this.#onLimit(Math.min(limit, this.#most));
  }
}
