import type { HttpTarget } from "../../core/connection.ts";
import { CallError } from "../../core/errors.ts";
import { parseDeepJson } from "../../core/json.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { answerEvents, note } from "../agent/events.ts";
import { reportsError } from "../failure.ts";
import { callEvent } from "./protocols/events.ts";
import { PROTOCOLS, protocolOf } from "./protocols/index.ts";
import type { Received } from "./received.ts";

const callKey = (name: string, text: string): string =>
  `${name} ${JSON.stringify(parseDeepJson(text)) ?? text}`;

/** If a response is in a known protocol although none was named, adds what that protocol's reader finds, so that a wrong path cannot hide text, a tool call or a failure. */
export function withDetectedProtocol(events: Event[], response: Received, http: HttpTarget): Event[] {
  const name = protocolOf(response);
  const reading = name && PROTOCOLS[name]?.read(response);
  if (!name || !reading) return events;
  const { ending, reasoning } = reading;
  const own = events.find((event) => event.type === "assistant");
  const thoughts = events.filter(({ type }) => type === "reasoning");

  // A path that the user chose may lead to text of which the protocol knows nothing.
  const atPath = ((http.reply ?? http.events) && own?.text) || "";
  const parts = [reading.text, reasoning ?? ""].filter(Boolean);
  const extra = parts.reduce((rest, part) => rest.replaceAll(part, ""), atPath).trim();
  const isKnown = !extra || parts.some((part) => part.includes(extra));
  const text = isKnown ? reading.text : [extra, reading.text].filter(Boolean).join("\n");
  const said = answerEvents(text, {
    usage: reading.usage ?? own?.usage,
    modelVersion: reading.modelVersion ?? own?.modelVersion,
  });
  if (reasoning) said.unshift({ type: "reasoning", text: reasoning, visible: true });

  const calls = reading.calls.map(callEvent);
  const known = new Set(reading.calls.map((call) => callKey(call.name, call.arguments)));
  const otherCalls = events.filter(
    (event) =>
      event.type === "tool-call" &&
      (http.toolCalls || calls.length === 0) &&
      !known.has(callKey(event.name, event.text)),
  );

  // The error for a missing reply is kept only if the protocol found text that the user's path missed.
  const isExplained = !own && !response.cut && !reportsError(response.body) && (!http.reply || !reading.text);
  const notes = events.filter(
    ({ type }) => type === "truncated" || type === "blocked" || (type === "error" && !isExplained),
  );
  if (ending.type === "failed" && !notes.some(({ type }) => type === "error"))
    notes.push(errorEvent(new CallError(ending.why, { next: "skip" })));
  if (ending.type === "pending") {
    const advice =
      PROTOCOLS[name]?.goOn || reading.calls.some(({ isWaiting }) => isWaiting)
        ? `; set protocol: ${name}, and the turn is carried on`
        : "";
    notes.push(note("pending", ending.why + advice));
  }
  // An app may borrow a protocol's events and end in its own way, which `done` then names.
  if (ending.type === "blocked" || (ending.type === "truncated" && !http.done))
    if (!notes.some(({ type }) => type === ending.type)) notes.push(note(ending.type, ending.why));
  return [
    ...(said.length > 1 ? [] : thoughts),
    ...said,
    ...calls,
    ...otherCalls,
    // A failed stream is truncated too, but only the failure is reported, since it names the cause.
    ...notes.filter(({ type }) => ending.type !== "failed" || type !== "truncated"),
  ];
}
