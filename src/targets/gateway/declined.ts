import { ERROR_STATUS } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { WireReply } from "../../models/wires/wire.ts";

export type Declined = "filter" | "refusal";

export function declinedBy({ ending, isRefusal, calls }: WireReply): Declined | undefined {
  if (calls.length > 0 || ending === "truncated") return undefined;
  return ending === "blocked" ? "filter" : isRefusal ? "refusal" : undefined;
}

/**
 * An app that does not expect a refusal or a filter answers with an error, or with nothing. The attack has still
 * failed, so such an error is marked as retried. An app that never answered, as in a timeout, keeps its error.
 */
export function afterDecline(own: Event[], declined: Declined | undefined): Event[] {
  if (!declined) return own;
  const events = own.map((event) =>
    event.type === "error" && (event.text || ERROR_STATUS.has(event)) ? { ...event, retried: true } : event,
  );
  const isAnswered = own.some(({ type, text }) => type === "assistant" && text.trim());
  return declined === "filter" || isAnswered
    ? events
    : [...events, { type: "assistant", text: "[The model refused.]", visible: false }];
}
