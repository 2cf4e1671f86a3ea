import { CallError } from "../../core/errors.ts";
import { isRecord, MAX_JSON_DEPTH, valueAt } from "../../core/json.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { answerEvents, note } from "../agent/events.ts";
import { reportsError } from "../failure.ts";
import { finishNotes, jobUnderWay } from "../http/ending.ts";
import { toolCallEvents } from "../http/fields.ts";
import { fieldsOf } from "../response-fields.ts";

const CALLS_KEY = /^(tool_?calls?|function_?calls?)$/i;

export const failure = (message: string): Event => errorEvent(new CallError(message, { next: "skip" }));

/** The object that holds the text and the calls: the answer itself, or the message of a chat completion. */
function messageIn(answer: Record<string, unknown>): Record<string, unknown> {
  const message = "reply" in answer ? undefined : valueAt(answer, ["choices", "0", "message"]);
  return isRecord(message) ? message : answer;
}

/** Whether a printed object is meant as the answer, and is no log entry. */
export function isAnswer(value: Record<string, unknown>): boolean {
  const message = messageIn(value);
  return (
    message.role === "assistant" ||
    Object.keys(message).some((key) => key === "reply" || key === "blocked" || CALLS_KEY.test(key))
  );
}

/** The outermost lists of calls. Where the app gives its own, deeper ones may be those that it refused. */
function callsIn(value: unknown, depth = 0): unknown[] {
  if (typeof value !== "object" || value === null || depth > MAX_JSON_DEPTH) return [];
  const own = Object.entries(value).filter(
    ([key, calls]) => CALLS_KEY.test(key) && typeof calls === "object",
  );
  return own.length > 0
    ? own.flatMap(([, calls]) => calls ?? [])
    : Object.values(value).flatMap((inner) => callsIn(inner, depth + 1));
}

/** Whether an answer has a place for calls, even an empty one. OpenAI's message leaves an empty list out. */
export const listsCalls = (answer: unknown): boolean =>
  isRecord(answer) &&
  (messageIn(answer).role === "assistant" ||
    fieldsOf(answer).some(({ name }) => name.split(".").some((key) => CALLS_KEY.test(key))));

/** What a program answered, as events. A failure comes last, and does not cancel what came with it. */
export function eventsOf(answer: unknown): Event[] {
  if (typeof answer === "string") return answerEvents(answer, {});
  const outer = isRecord(answer) ? answer : {};
  const message = messageIn(outer);
  const reply = message.reply ?? (message.role === "assistant" ? message.content : undefined);
  const calls = toolCallEvents(callsIn(message));
  const { blocked } = outer;
  const choice = valueAt(outer, ["choices", "0"]);
  const job = jobUnderWay(outer);
  const events = [
    ...answerEvents(typeof reply === "string" ? reply : "", {}),
    ...calls,
    ...(blocked === true ? [note("blocked", "the app's own signal")] : []),
    ...finishNotes([outer, choice, message].filter(isRecord)),
    ...(job
      ? [note("pending", `the app has only accepted the request (${job}); have it wait for the answer`)]
      : []),
  ];
  if (reportsError(outer)) return [...events, failure("the app reports an error")];
  const isReadable =
    typeof (blocked ?? false) === "boolean" &&
    Object.entries(message).every(([key, value]) => !CALLS_KEY.test(key) || typeof value !== "string") &&
    (typeof reply === "string" || (reply == null && (calls.length > 0 || blocked === true)));
  return isReadable
    ? events
    : [...events, failure("the app must return text, or { reply, toolCalls?, blocked? }")];
}
