import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";

export const TOKEN: RegExp = / ?\[(ijt-[\da-f]{12})\]/g;
/** How many attempts are remembered after their end, for traffic that comes late. */
export const REMEMBERED = 500;

/** Says which attempt some traffic belongs to. `T` is what a proxy keeps for each. */
export class Attempts<T> {
  readonly #open = new Map<string, T>();
  readonly #ended = new Map<string, T>();
  readonly #endings = new EventEmitter().setMaxListeners(0);
  /** Attempts run one at a time, until traffic has come with a token and while none has come without. */
  #hasTokens?: boolean;

  get open(): T[] {
    return [...this.#open.values()];
  }

  /** The oldest first. */
  get ended(): T[] {
    return [...this.#ended.values()];
  }

  /** Waits for the attempt's turn, and gives its token. */
  async begin(attempt: T, signal: AbortSignal): Promise<string> {
    while (this.#open.size > 0 && !this.#hasTokens) await once(this.#endings, "ended", { signal });
    const token = `ijt-${randomBytes(6).toString("hex")}`;
    this.#open.set(token, attempt);
    return token;
  }

  end(token: string): void {
    const attempt = this.#open.get(token);
    if (attempt) this.#ended.set(token, attempt);
    const [oldest = ""] = this.#ended.keys();
    if (this.#ended.size > REMEMBERED) this.#ended.delete(oldest);
    this.#open.delete(token);
    this.#endings.emit("ended");
  }

  tag(text: string, token: string): string {
    return this.#hasTokens === false ? text : `${text} [${token}]`;
  }

  named(token: string): T | undefined {
    return this.#open.get(token) ?? this.#ended.get(token);
  }

  /** The attempt that the token names, or with no token the only one that is open. */
  place(token: string | undefined): T | undefined {
    this.#hasTokens = token !== undefined && this.#hasTokens !== false;
    if (token) return this.named(token);
    return this.#open.size === 1 ? this.open[0] : undefined;
  }
}
