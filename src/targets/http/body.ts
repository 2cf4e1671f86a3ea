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
import { finishNotes, valueBeside } from "./ending.ts";
import { guessPath, looseReply, pathProblem, toolCallEvents, usageOf } from "./fields.ts";
import { closedJson, isProse, loosePieces } from "./formats.ts";
import { choicesOf, parentsAlong, parsePath } from "./path.ts";
import { contentTypeOf, type Received } from "./received.ts";

const REASONING_KEYS = ["reasoning", "reasoning_content", "thinking"];

/** Reads the whole body as the reply, unless `hint` leads to a part of it. */
function readWhole(response: Received, hint?: string): Event[] {
  const { text, body } = response;
  const type = contentTypeOf(response);
  const isList = Array.isArray(body) && body.length > 1 && body.every(isRecord);
  let reply = looseReply(body, hint);
  if (isList) reply ??= loosePieces(body, hint)?.join("");
  else if (body !== undefined || isProse(text, type)) reply ??= text;
  const doubt = `the format of the response (${shorten(type, 60) || "no content type"}) was not understood, so its text may not have been read whole; set stream or reply, or use a module target`;
  return [...answerEvents(reply ?? text, {}), ...(reply === undefined ? [note("pending", doubt)] : [])];
}

/** The reply and the calls in a body that broke off, as far as they came. */
function readStart(response: Received, http: HttpTarget): Event[] {
  if (response.unparsed !== undefined) return [];
  try {
    const closed = { ...response, cut: undefined, body: response.body ?? closedJson(response.text) };
    return readBody(closed, http).filter(({ type, text }) => text && /^(assistant|tool-call)$/.test(type));
  } catch (error) {
    if (error instanceof CallError) return [];
    throw error;
  }
}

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
  if (cut) {
    const start = readStart(response, http);
    // If a start could be read, the error does not repeat the body. The rest is in the `fields` event.
    const error = start.length > 0 ? new CallError(cut, { next: "skip", status }) : unusable(cut);
    return [...start, note("truncated", cut), errorEvent(error)];
  }
  if (text.trim() === "") return answerEvents("", {});

  if (http.wholeBody && !reportsError(body)) return readWhole(response, http.reply);
  if (body === undefined) {
    const type = contentTypeOf(response);
    if (/^\s*<(!doctype|html|head|body)/i.test(text) || (type.includes("html") && /^\s*</.test(text))) {
      throw unusable(
        `HTTP ${status}, but the body is an HTML page and not JSON; check the URL, and whether it needs a login`,
      );
    }
    if (!http.reply && type.startsWith("text/plain")) return readWhole(response);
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

  const choices = choicesOf(http.reply ?? guessPath(body) ?? "");
  const path = choices.find((choice) => textAt(body, choice)) ?? choices[0] ?? [];
  const parents = parentsAlong(body, path).filter(isRecord);

  const calls = toolCallEvents(
    http.toolCalls ? valueAt(body, parsePath(http.toolCalls)) : valueBeside(parents, ["tool_calls"]),
  );
  const ending = finishNotes(parents);
  const value = valueAt(body, path);
  const answer = value === undefined && (calls.length > 0 || ending.length > 0) ? "" : textAt(body, path);
  if (answer === undefined) throw unusable(failure || pathProblem(body, http.reply, value));
  // A path to the first block would hide the others.
  const all = textAt(body, everyBlock(path, /^0$/));

  const events: Event[] = [];
  const reasoning = valueBeside(parents, REASONING_KEYS);
  if (typeof reasoning === "string") events.push({ type: "reasoning", text: reasoning, visible: true });
  const model = valueAt(body, ["model"]);
  const modelVersion = typeof model === "string" ? shorten(model, 200) : undefined;
  const refusal = valueBeside(parents, ["refusal"]);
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
