import type { Config } from "../../core/config.ts";
import { CallError } from "../../core/errors.ts";
import type { Usage } from "../../core/transcript.ts";
import { count } from "../../core/words.ts";

/** One limit on the calls and tokens of a command, whichever service they go to. */
export class Meter {
  /** Set once a call has been refused. */
  stopCause?: string;
  #calls = 0;
  #tokens = 0;
  readonly #limits: Pick<Config, "maxCalls" | "maxTotalTokens">;

  constructor(limits: Pick<Config, "maxCalls" | "maxTotalTokens">) {
    this.#limits = limits;
  }

  /** Counts a call that is about to be sent, or refuses it. */
  admit(): void {
    const { maxCalls = Infinity, maxTotalTokens = Infinity } = this.#limits;
    if (this.#calls >= maxCalls) this.stopCause ??= `The limit of ${count(maxCalls, "call")} is reached.`;
    if (this.#tokens >= maxTotalTokens)
      this.stopCause ??= `The limit of ${count(maxTotalTokens, "token")} is reached.`;
    if (this.stopCause)
      throw new CallError("the call was over the limit, and was not sent", { next: "skip" });
    this.#calls++;
  }

  /** Takes a model's reply, or the events of an app's. */
  add(result: unknown): void {
    if (this.#limits.maxTotalTokens === undefined) return;
    for (const item of [result].flat() as ({ usage?: Usage } | undefined)[])
      if (item?.usage) this.#tokens += item.usage.input + item.usage.output;
  }
}
