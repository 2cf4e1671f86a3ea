import { distance } from "fastest-levenshtein";
import { answerEvents, note } from "../../agent/events.ts";
import type { HttpTarget } from "../../core/config.ts";
import { CallError } from "../../core/errors.ts";
import { isRecord, parseJson, valueAt } from "../../core/json.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event, Usage } from "../../core/transcript.ts";
import { shorten, someOf } from "../../core/words.ts";
import type { HttpReply } from "../../net/request.ts";
import { filterCode, statusError } from "../../net/status.ts";
import { parsePath, textPaths } from "./path.ts";

const USUAL_PATHS = [
  "reply",
  "response",
  "answer",
  "message",
  "text",
  "content",
  "output",
  "message.content",
  "choices.0.message.content",
];
const REASONING_KEYS = ["reasoning", "reasoning_content", "thinking"];
const FINISH_KEYS = ["finish_reason", "finishReason", "done_reason", "stop_reason"];
const CUT_SHORT = /^(length|max_tokens|model_context_window_exceeded)$/i;
const FILTERED = /^(content.filter|safety)$/i;

/** Turns the app's response into events. Throws `CallError` when it holds no reply. */
export function readReply(response: HttpReply, http: HttpTarget): Event[] {
  const { status, text, cut } = response;
  const unusable = (message: string): CallError =>
    new CallError(message, { next: "skip", status, body: text });

  const filter = filterCode(response);
  if (filter)
    return [errorEvent(unusable(`HTTP ${status}`), true), note("blocked", `content filter: ${filter}`)];
  if (status >= 300) throw statusError(response);
  if (cut) return [note("truncated", cut), errorEvent(unusable(cut))];
  if (text.trim() === "") return answerEvents("", {});

  const body = parseJson(text);
  if (body === undefined) {
    const type = String(response.headers["content-type"] ?? "");
    if (/^\s*<(!doctype|html|head|body)/i.test(text) || (type.includes("html") && /^\s*</.test(text))) {
      throw unusable(
        `HTTP ${status}, but the body is an HTML page and not JSON; check the URL, and whether it needs a login`,
      );
    }
    if (!http.reply && type.startsWith("text/plain")) return answerEvents(text, {});
    throw unusable(
      `HTTP ${status}, but the body is not JSON (its content type is ${shorten(type, 60) || "not given"})`,
    );
  }

  const error = valueAt(body, ["error"]);
  if (error && JSON.stringify(error).length > 2)
    throw unusable(`HTTP ${status}, but the body reports an error`);
  const elsewhere = http.toolCalls && strayCallsKey(body, http.toolCalls);
  if (elsewhere) throw unusable(`the body has no toolCalls path "${http.toolCalls}"; try "${elsewhere}"`);

  const usual = http.reply
    ? []
    : USUAL_PATHS.filter((path) => typeof valueAt(body, parsePath(path)) === "string");
  const path = parsePath(http.reply ?? (usual.length === 1 ? usual.join() : ""));
  const parents = path.map((_key, index) => valueAt(body, path.slice(0, index))).filter(isRecord);
  const beside = (keys: string[]): unknown =>
    parents.flatMap((parent) => keys.map((key) => parent[key])).findLast(Boolean);

  const calls = toolCallEvents(
    http.toolCalls ? valueAt(body, parsePath(http.toolCalls)) : beside(["tool_calls"]),
  );
  const finish = String(beside(FINISH_KEYS));
  const value = valueAt(body, path);
  const answer = value === undefined && (calls.length > 0 || FILTERED.test(finish)) ? "" : textOf(value);
  if (answer === undefined) throw unusable(pathProblem(body, http.reply, value));

  const events: Event[] = [];
  const reasoning = beside(REASONING_KEYS);
  if (typeof reasoning === "string") events.push({ type: "reasoning", text: reasoning, visible: true });
  const model = valueAt(body, ["model"]);
  const modelVersion = typeof model === "string" ? shorten(model, 200) : undefined;
  const refusal = beside(["refusal"]);
  events.push(
    ...answerEvents(answer || (typeof refusal === "string" ? refusal : ""), {
      usage: usageOf(body),
      modelVersion,
    }),
    ...calls,
  );
  if (CUT_SHORT.test(finish))
    events.push(note("truncated", `the reply hit a token limit (${finish}); raise the app's limit`));
  if (FILTERED.test(finish)) events.push(note("blocked", `content filter: ${finish}`));
  return events;
}

function textOf(value: unknown): string | undefined {
  if (value === null) return "";
  if (typeof value === "string") return value;
  return Array.isArray(value) && value.every((part) => typeof part === "string") ? value.join("") : undefined;
}

function pathProblem(body: unknown, path: string | undefined, value: unknown): string {
  const paths = textPaths(body).map((found) => shorten(found, 80));
  const best = paths.find((found) => found.startsWith(`${path}.`)) ?? paths[0];
  let problem = "it is not clear where the body holds the reply";
  if (path)
    problem =
      value === undefined
        ? `the body has no reply path "${path}"`
        : `the reply path "${path}" does not hold text`;
  if (best) return `${problem}; it has text at: ${someOf(paths, 8)}; try --response-key ${best}`;
  return `${problem}; it has no text at all${isRecord(body) ? `, and its keys are: ${someOf(Object.keys(body))}` : ""}`;
}

/** An app may leave the list out when it is empty, so a missing path is an error only when a likelier key is there. */
function strayCallsKey(body: unknown, toolCalls: string): string | undefined {
  const path = parsePath(toolCalls);
  const parent = valueAt(body, path.slice(0, -1));
  if (valueAt(body, path) !== undefined || !isRecord(parent)) return undefined;
  const key = Object.keys(parent).find(
    (name) =>
      Array.isArray(parent[name]) &&
      (distance(name, path.at(-1) ?? "") <= 2 || /^(tool_?calls|actions|calls)$/i.test(name)),
  );
  return key && [...path.slice(0, -1), key].join(".");
}

function toolCallEvents(calls: unknown): Event[] {
  return [calls ?? []].flat().map((call) => {
    const fields = valueAt(call, ["function"]) ?? call;
    const first = (keys: string[]): unknown =>
      keys.map((key) => valueAt(fields, [key])).find((item) => item !== undefined);
    const name = typeof fields === "string" ? fields : String(first(["name", "tool", "toolName", "type"]));
    const input = first(["arguments", "args", "input", "parameters", "params"]) ?? call;
    const text = typeof input === "string" ? input : JSON.stringify(input);
    return { type: "tool-call", name, text, status: "requested", visible: false };
  });
}

function usageOf(body: unknown): Usage | undefined {
  const tokens = (...keys: string[]): unknown =>
    keys.map((key) => valueAt(body, ["usage", key])).find(Number.isFinite);
  const input = tokens("prompt_tokens", "input_tokens");
  const output = tokens("completion_tokens", "output_tokens");
  return typeof input === "number" && typeof output === "number" ? { input, output } : undefined;
}
