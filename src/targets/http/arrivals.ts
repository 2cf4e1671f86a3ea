import type { Event } from "../../core/transcript.ts";
import { withFields } from "../whole.ts";
import { headerFields, wholeFields } from "./everything.ts";
import type { Received } from "./received.ts";

/** Every response of one turn: also one that was retried, one that was polled, and one before a failure. */
export class Arrivals {
  readonly #responses: Received[] = [];
  readonly #sent: unknown[] = [];

  /** `sent` is the body of its request. */
  add(response: Received, sent?: unknown): void {
    // What a client sends back of the model's words is not ours, so only the first request is set aside.
    if (this.#sent.length === 0) this.#sent.push(sent);
    if (response.text !== this.#responses.at(-1)?.text) this.#responses.push(response);
  }

  /** The turn's events, with all that they do not say already, for the leak oracles. */
  addedTo(events: Event[], turn: unknown): Event[] {
    const fields = this.#responses.flatMap((response) => {
      const isQuoted = events.some(({ type, text }) => type === "error" && text === response.text);
      return isQuoted && !response.frames ? headerFields(response) : wholeFields(response);
    });
    return withFields(events, fields, [turn, ...this.#sent]);
  }
}
