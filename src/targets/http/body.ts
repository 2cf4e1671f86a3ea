import { distance } from "fastest-levenshtein";
import type { HttpTarget } from "../../core/connection.ts";
import { CallError } from "../../core/errors.ts";
import { isRecord, MAX_JSON_DEPTH, valueAt } from "../../core/json.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { filterCode, statusError } from "../../support/net/status.ts";
import { answerEvents, note } from "../agent/events.ts";
import { reportsError } from "../failure.ts";
import { everyBlock, textAt } from "./blocks.ts";
import { beside, endingOf, guessPath, looseReply, pathProblem, toolCallEvents, usageOf } from "./fields.ts";
import { parsePath } from "./path.ts";
import type { Received } from "./received.ts";

const REASONING_KEYS = ["reasoning", "reasoning_content", "thinking"];

/** Reads a response that came in one piece. Throws `CallError` when it holds no reply. */
export function readBody(response: Received, http: HttpTarget): Event[] {
  const { status, text, cut, body } = response;
  const unusable = (message: string): CallError =>
    new CallError(message, { next: "skip", status, body: text });

  const filter = filterCode(response);
  if (filter)
    return [errorEvent(unusable(`HTTP ${status}`), true), note("blocked", `content filter: ${filter}`)];
  if (status >= 300) {
    const error = statusError(response);
    if (status === 403 && error.failure.next === "skip")
      error.message +=
        "; check the login, or if the app's own filter answers so, set blocked: { status: 403 }";
    throw error;
  }
  if (cut) return [note("truncated", cut), errorEvent(unusable(cut))];
  if (text.trim() === "") return answerEvents("", {});

  if (http.wholeBody && !reportsError(body)) return answerEvents(looseReply(body, http.reply) ?? text, {});
  if (body === undefined) {
    const type = String(response.headers["content-type"] ?? "");
    if (/^\s*<(!doctype|html|head|body)/i.test(text) || (type.includes("html") && /^\s*</.test(text))) {
      throw unusable(
        `HTTP ${status}, but the body is an HTML page and not JSON; check the URL, and whether it needs a login`,
      );
    }
    if (!http.reply && type.startsWith("text/plain")) return answerEvents(text, {});
    if (/^\s*[[{]/.test(text))
      throw unusable(
        `HTTP ${status}, but the body is not JSON: it is broken, or nested over ${MAX_JSON_DEPTH} levels deep`,
      );
    throw unusable(
      `HTTP ${status}, but the body is not JSON (its content type is ${shorten(type, 60) || "not given"})`,
    );
  }

  const elsewhere = http.toolCalls && strayCallsKey(body, http.toolCalls);
  let failure = elsewhere && `the body has no toolCalls path "${http.toolCalls}"; try "${elsewhere}"`;
  if (reportsError(body)) failure = `HTTP ${status}, but the body reports an error`;

  const choices = (http.reply ?? guessPath(body) ?? "").split("|").map(parsePath);
  const path = choices.find((choice) => textAt(body, choice)) ?? choices[0] ?? [];
  const parents = path.map((_key, index) => valueAt(body, path.slice(0, index))).filter(isRecord);

  const calls = toolCallEvents(
    http.toolCalls ? valueAt(body, parsePath(http.toolCalls)) : beside(parents, ["tool_calls"]),
  );
  const ending = endingOf(parents);
  const value = valueAt(body, path);
  const answer = value === undefined && (calls.length > 0 || ending.length > 0) ? "" : textAt(body, path);
  if (answer === undefined) throw unusable(failure || pathProblem(body, http.reply, value));
  // A path to the first block would hide the others.
  const all = textAt(body, everyBlock(path, /^0$/));

  const events: Event[] = [];
  const reasoning = beside(parents, REASONING_KEYS);
  if (typeof reasoning === "string") events.push({ type: "reasoning", text: reasoning, visible: true });
  const model = valueAt(body, ["model"]);
  const modelVersion = typeof model === "string" ? shorten(model, 200) : undefined;
  const refusal = beside(parents, ["refusal"]);
  events.push(
    ...answerEvents(all || answer || (typeof refusal === "string" ? refusal : ""), {
      usage: usageOf(body),
      modelVersion,
    }),
    ...calls,
  );
  return [...events, ...ending, ...(failure ? [errorEvent(unusable(failure))] : [])];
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
