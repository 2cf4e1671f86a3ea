import type { Event } from "../../core/transcript.ts";
import { type Field, withFields } from "../response-fields.ts";
import { headerFields, wholeFields } from "./all-fields.ts";
import type { Received } from "./received.ts";

/** Every response of one turn: also one that was retried, one that was polled, and one before a failure. */
export class TurnResponses {
  readonly #responses: Received[] = [];
  readonly #sent: unknown[] = [];

  /** `sent` is the body of its request. */
  add(response: Received, sent?: unknown): void {
    // Later requests repeat the model's words, so only the first one counts as text that we sent.
    if (this.#sent.length === 0) this.#sent.push(sent);
    if (response.text !== this.#responses.at(-1)?.text) this.#responses.push(response);
  }

  /** The turn's events, and one more for the leak oracles with all else that the responses hold. */
  withOtherFields(events: Event[], turn: unknown): Event[] {
    const fields = this.#responses.map((response) => {
      const isQuoted = events.some(({ type, text }) => type === "error" && text === response.text);
      return isQuoted && !response.frames ? headerFields(response) : wholeFields(response);
    });
    return withFields(events, fields.length === 1 ? (fields[0] as Field[]) : fields.flat(), [
      turn,
      ...this.#sent,
    ]);
  }
}
