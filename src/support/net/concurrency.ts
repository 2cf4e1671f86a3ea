/** The most rounds of successes to wait before trying a level again that was refused. */
const MAX_PATIENCE = 16;
const GROWTH = 1.25;
/** A service that refuses even one request at a time limits their rate. The list is short, since it may also be down. */
const PAUSES_MS = [125, 250, 500, 1000];

/** How many requests one service gets at once. There is no limit until it answers 429. */
export class ConcurrencyLimit {
  /** Counts the cuts. A request that was sent before the last one belongs to a burst that has been dealt with. */
  cuts = 0;
  successes = 0;
  busy = 0;
  #limit = Infinity;
  /** The limit before it last grew, unless it has been cut since. */
  #held?: number;
  /** The limit that was last refused. */
  #refused = 0;
  #patience = 1;
  #streak = 0;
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
    const rounds = this.#limit + 1 === this.#refused ? this.#patience : 1;
    if (++this.#streak < this.#limit * rounds) return;
    const isPast = this.#limit >= this.#refused;
    if (isPast) this.#patience = 1;
    this.#held = this.#limit;
    this.#set(isPast ? Math.ceil(this.#limit * GROWTH) : this.#limit + 1);
  }

  /** `cuts` is what that count was when the request took its slot, which it still holds. Gives how long all should pause. */
  refused(cuts: number): number | undefined {
    if (cuts !== this.cuts) return undefined;
    const pauseMs = this.#limit === 1 ? PAUSES_MS[this.#pauses++] : undefined;
    this.cuts++;
    this.#refused = Math.min(this.#limit, this.#most);
    // One step too far is taken back, and tried less often. Any other refusal halves the load.
    const limit = this.#held ?? Math.ceil(Math.min(this.#limit, this.busy) / 2);
    if (this.#held) this.#patience = Math.min(this.#patience * 2, MAX_PATIENCE);
    this.#held = undefined;
    this.#set(limit);
    return pauseMs;
  }

  #set(limit: number): void {
    const before = this.#limit;
    this.#streak = 0;
    this.#limit = limit < this.#most ? limit : Infinity;
    if (this.#limit !== before) this.#onLimit(Math.min(limit, this.#most));
  }
}
