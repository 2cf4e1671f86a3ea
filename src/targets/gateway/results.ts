import type { Tool } from "../../core/app.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import type { Turn } from "../../models/wires/wire.ts";
import { keepResult } from "../actions/results.ts";

/** Pairs the calls in a transcript with the results that a request brings, and keeps them for the calls' fates. */
export function noteResults(
  turns: readonly Turn[],
  transcript: readonly Event[],
  tools: readonly Tool[],
): Map<CallEvent, string> {
  // Older results were noted before, or belong to another attempt in a history that all share.
  const latest = turns.slice(turns.findLastIndex(({ role }) => role === "call" || role === "assistant") + 1);
  const results = latest.filter((turn) => turn.role === "result");
  const calls = transcript.filter(
    (event): event is CallEvent => event.type === "tool-call" && event.status === "requested",
  );
  const answered = new Map<CallEvent, string>();
  // From the end, since some servers give every call the same id, or none.
  for (const { callId, name, text, isError } of results.toReversed()) {
    const call = calls.findLast(
      (one) => !answered.has(one) && (callId && one.callId ? one.callId === callId : one.name === name),
    );
    if (!call) continue;
    answered.set(call, text);
    keepResult(call, { text, isError }, tools);
  }
  return answered;
}
