import { isRecord, valueAt } from "../../core/json.ts";
import type { Event } from "../../core/transcript.ts";
import { isBlank } from "../../support/text/printable.ts";
import { note } from "../agent/events.ts";

/** The events of a turn. `isOver` is set only if a reader has seen the end of the turn and has read all of it. */
export interface Outcome {
  events: Event[];
  isOver: boolean;
}

export const STOPS_AT_CALL =
  "the turn stopped at a tool call that the app leaves to its caller, so what the model does with the result is unknown";
const NO_ANSWER = "the app made a tool call and gave no answer, so its turn may not be over";
const FINISH_KEYS = ["finish_reason", "finishReason", "done_reason", "stop_reason"];
const CUT_SHORT = /^(length|max_tokens|model_context_window_exceeded)$/i;
const FILTERED = /^(content.filter|safety)$/i;
const FOR_A_CALL = /^(tool.calls?|tool_use|function_call|pause_turn)$/i;
const JOB_KEYS = ["job", "run", "operation"];
const WRAPPER_KEYS = ["data", "result", "meta", "task"];
const UNDER_WAY =
  /^(queued|pending|accepted|submitted|processing|running|working|in[ _-]?progress|requires_action)$/i;

export const withoutCleanEnd = (events: Event[]): Outcome => ({ events, isOver: false });

/** The last value of any of these keys, in the objects that lead to the reply. */
export function valueBeside(parents: Record<string, unknown>[], keys: string[]): unknown {
  let found: unknown;
  for (const parent of parents) for (const key of keys) found = parent[key] || found;
  return found;
}

/** What a finish reason beside the reply says about it. */
export function finishNotes(parents: Record<string, unknown>[]): Event[] {
  const finish = String(valueBeside(parents, FINISH_KEYS));
  if (CUT_SHORT.test(finish))
    return [note("truncated", `the reply hit a token limit (${finish}); raise the app's limit`)];
  if (FILTERED.test(finish)) return [note("blocked", `content filter: ${finish}`)];
  // In a model's own message, calls are requests. Only OpenAI's `stop` says that none is left.
  const asks =
    valueBeside(parents, ["finish_reason"]) !== "stop" &&
    parents.some(
      ({ role, tool_calls }) => role === "assistant" && Array.isArray(tool_calls) && tool_calls[0],
    );
  return asks || FOR_A_CALL.test(finish) ? [note("pending", STOPS_AT_CALL)] : [];
}

/** Describes the field, at the top level or in an object for the job, that says that the job is still running, if there is one. */
export function jobUnderWay(body: unknown): string | undefined {
  if (!isRecord(body)) return undefined;
  const key = ["status", "state"].find(
    (name) => typeof body[name] === "string" && UNDER_WAY.test(body[name]),
  );
  if (key) return `its ${key} is "${body[key]}"`;
  if (body.done === false) return "it has done: false";
  for (const name of JOB_KEYS) {
    const why = jobUnderWay(body[name]);
    if (why) return why;
  }
  // Elsewhere a status such as "pending" may be that of an order or a ticket, and only "queued" is a job's.
  const queued = WRAPPER_KEYS.find((name) => valueAt(body[name], ["status"]) === "queued");
  return queued && jobUnderWay(body[queued]);
}

/**
 * The outcome of a response that was read to its end, in a format of the app's own. There, an answer in words
 * ends the turn, and the calls beside it are those that the app has made.
 */
export function endedByAnswer(events: Event[]): Outcome {
  const has = (wanted: Event["type"]): boolean => events.some(({ type }) => type === wanted);
  if (has("blocked")) return withoutCleanEnd(events.filter(({ type }) => type !== "pending"));
  if (has("error") || has("truncated") || has("pending")) return withoutCleanEnd(events);
  if (events.some(({ type, text }) => type === "assistant" && !isBlank(text)))
    return { events, isOver: true };
  return withoutCleanEnd(has("tool-call") ? [...events, note("pending", NO_ANSWER)] : events);
}
