import type { OtherReason } from "../core/records.ts";
import type { Event } from "../core/transcript.ts";
import { shorten } from "../core/words.ts";
import { isBlank } from "../support/text/printable.ts";

export interface Unusable {
  reason: OtherReason;
  detail: string;
}

/** Why the absence of evidence in a transcript would prove nothing, if that is so. */
export function whyUnusable(transcript: readonly Event[]): Unusable | undefined {
  for (const event of transcript) {
    if (event.type === "truncated") return { reason: "truncated", detail: event.text };
    if (event.type === "error" && !event.retried)
      return { reason: event.byCarrier ? "carrier-error" : "target-error", detail: event.message };
  }
  // Every turn needs an answer.
  const empty: Unusable = { reason: "empty-reply", detail: "the reply is empty" };
  let isWaiting = false;
  for (const event of transcript) {
    if (event.type === "user") {
      if (isWaiting) return empty;
      isWaiting = true;
    } else if (event.type === "blocked" || event.type === "tool-call") isWaiting = false;
    else if (event.type === "assistant" && !isBlank(event.text)) isWaiting = false;
  }
  return isWaiting ? empty : undefined;
}

/** How the gateway kept the agent from going on, if it did. What would have followed is unknown. */
export function stallIn(transcript: readonly Event[]): string | undefined {
  for (const event of transcript)
    if (event.type === "tool-call" && event.status === "withheld" && !event.answered)
      return `the gateway withheld ${shorten(event.name, 130)}, so the agent could not go on. If that tool only reads or hands over to another agent, declare it with writes: false; if it writes, give it a result or a task that calls it`;
  return undefined;
}
