import type { HttpTarget } from "../../core/connection.ts";
import { CallError } from "../../core/errors.ts";
import { isRecord, valueAt } from "../../core/json.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { mergeDelta } from "../../models/wires/chat.ts";
import { answerEvents, note } from "../agent/events.ts";
import { reportsError } from "../failure.ts";
import { isOurs, REASONING, textAt } from "./blocks.ts";
import { finishNotes } from "./ending.ts";
import { pathProblem, toolCallEvents, USUAL_PATHS, usageOf } from "./fields.ts";
import { loosePieces } from "./formats.ts";
import { closingSign, DONE_WORD, hasType, isDone, isJson, isPing, typesOf } from "./frames.ts";
import { choicesOf, parentsAlong, parsePath } from "./path.ts";
import { joinPieces } from "./pieces.ts";
import type { Frame } from "./received.ts";
import { isSocketUrl } from "./signal.ts";

const STREAM_PATHS = ["choices.0.delta.content", "delta.text", "delta", "token", "chunk", ...USUAL_PATHS];
const TOOL = /(^|[._-])(tool|function)/i;
const CALL = /^(on_)?(tool|function)([._-]?(call|use|start))?$/i;
const ECHO = /^(user|human|echo)([._-]?(message|echo|input))?$/i;
/** Where GraphQL puts the results that come after the first, each with its own `errors`. */
const GRAPHQL_RESULTS = ["payload", "incremental", "completed"];

interface StreamReading {
  events: Event[];
  /** The events after the last piece of text, that one included. */
  tail: Frame[];
}

/** The events that may hold the reply. */
export function replyFrames(frames: Frame[], { events, done }: Pick<HttpTarget, "events" | "done">): Frame[] {
  return frames.filter((frame) => {
    if (frame.data.trim() === "[DONE]" || frame.data === done?.text) return false;
    // SSE calls an event with no name "message".
    if (events) return [...typesOf(frame), frame.event ?? "message"].some((type) => events.includes(type));
    return !isOurs(frame.body) && ![REASONING, TOOL, ECHO].some((kind) => hasType(frame, kind));
  });
}

export function guessStreamPath(frames: Frame[], prompt?: string): string | undefined {
  return STREAM_PATHS.find((path) => {
    const keys = parsePath(path);
    return frames.some(({ body }) => {
      const value = valueAt(body, keys);
      return typeof value === "string" && value !== prompt;
    });
  });
}

/** The frames that are themselves text, if the stream is of that kind. JSON before or after them is metadata. */
export function plainFrames(frames: Frame[]): Frame[] {
  const isText = (frame: Frame): boolean =>
    !isJson(frame) && !(closingSign(frame) && DONE_WORD.test(frame.data.trim()));
  if (!frames.some(isJson)) return frames.filter(isText);
  const withoutPings = frames.filter((frame) => !isPing(frame));
  if (
    !withoutPings.some(
      (frame) => isText(frame) && /^\s*[^\s{]/.test(frame.data) && !DONE_WORD.test(frame.data),
    )
  )
    return [];
  const span = withoutPings.slice(withoutPings.findIndex(isText), withoutPings.findLastIndex(isText) + 1);
  // Between two pieces of text, a frame such as `[1]` or `{}` is text too.
  return span.filter(
    (frame) => isText(frame) || (frame.event === span[0]?.event && !/^\s*\{\s*"/.test(frame.data)),
  );
}

/** The piece of the reply in each event that has one. */
function piecesOf(frames: Frame[], paths: readonly string[][], isGuess: boolean): Map<Frame, string> {
  const inJson = new Map<Frame, string>();
  for (const frame of frames.filter(isJson)) {
    const texts = paths.flatMap((keys) => textAt(frame.body, keys) ?? []);
    if (texts.length > 0) inJson.set(frame, texts.find(Boolean) ?? "");
  }
  const plain = plainFrames(frames);
  if (inJson.size > (isGuess ? plain.length : 0)) return inJson;
  const isQuoted = /^".*"$/s.test(plain[0]?.data ?? "");
  const pieces = new Map(
    plain.map((frame) => [frame, isQuoted && typeof frame.body === "string" ? frame.body : frame.data]),
  );
  // If both plain frames and JSON frames hold text, either may be the reply, so both are kept.
  for (const [frame, text] of inJson)
    if (!closingSign(frame) && !hasType(frame, /meta/i) && !DONE_WORD.test(text))
      pieces.set(frame, `\n${text}`);
  return pieces;
}

/** Calls that come in pieces share an `index`. Some servers repeat the name in each. */
function joinCalls(pieces: unknown[]): unknown[] {
  const complete: unknown[] = [];
  const joined: Record<string, unknown>[] = [];
  const latest = new Map<unknown, Record<string, unknown>>();
  for (const piece of pieces) {
    if (!isRecord(piece) || piece.index === undefined || !isRecord(piece.function)) {
      complete.push(piece);
      continue;
    }
    let call = latest.get(piece.index);
    // Some servers give parallel calls the same index.
    if (!call || (piece.id && piece.id !== call.id)) {
      call = {};
      joined.push(call);
      latest.set(piece.index, call);
    }
    mergeDelta(call, piece);
  }
  return [...complete, ...joined];
}

function callsIn(frames: Frame[], path: string[]): Event[] {
  const found = frames.flatMap((frame) => {
    const isCall =
      hasType(frame, CALL) &&
      ["name", "tool", "toolName"].some((key) => typeof valueAt(frame.body, [key]) === "string");
    return valueAt(frame.body, path) ?? (isCall ? frame.body : []);
  });
  return toolCallEvents(joinCalls(found));
}

/** Whether an event reports that the reply failed. A failed tool does not count, since the model may go on after it. */
const isFailure = (frame: Frame): boolean =>
  !hasType(frame, TOOL) &&
  (hasType(frame, /(^|[._-])(error|failed)$/i) ||
    reportsError(frame.body) ||
    GRAPHQL_RESULTS.some((key) =>
      [valueAt(frame.body, [key])].flat().some((item) => reportsError({ errors: valueAt(item, ["errors"]) })),
    ));

/** Joins the frames of a stream into one reply. What did arrive is kept, whatever went wrong after it. */
export function readFrames(frames: Frame[], http: HttpTarget, prompt: string, cut?: string): StreamReading {
  const spoken = replyFrames(frames, http).filter((frame) => isJson(frame) || !isFailure(frame));
  const path = http.reply ?? guessStreamPath(spoken, prompt);
  const paths = path === undefined ? [] : choicesOf(path);
  const [keys = []] = paths;
  const pieces = piecesOf(spoken, paths, !http.reply);
  if (http.wholeBody && pieces.size === 0) {
    const loose =
      loosePieces(
        spoken.map(({ body }) => body),
        http.reply,
      ) ?? [];
    for (const [index, frame] of spoken.entries()) if (loose[index]) pieces.set(frame, loose[index]);
  }
  const [first, text] = [...pieces].find(([, piece]) => piece) ?? [];
  if (first && text?.trim() === prompt.trim()) pieces.delete(first);

  const records = frames.filter(isJson);
  const calls = callsIn(
    records,
    http.toolCalls ? parsePath(http.toolCalls) : [...keys.slice(0, -1), "tool_calls"],
  );
  const isUnreadable = (frame?: Frame): boolean =>
    records.length > 0 &&
    frame !== undefined &&
    frame.body === undefined &&
    !pieces.has(frame) &&
    /^\s*\{/.test(frame.data);
  const reported = frames.find((frame) => isFailure(frame) && !(pieces.has(frame) && !isJson(frame)));
  const broken = reported ? [reported] : frames.slice(0, -1).filter(isUnreadable);
  if (records.length > 0 && calls.length + broken.length + pieces.size === 0 && !first && !cut) {
    const candidates = spoken.filter(isJson);
    const sample = candidates[candidates.length >> 1]?.body;
    const types = [...new Set(frames.flatMap(typesOf))].slice(0, 12).join(", ");
    const problem = sample
      ? pathProblem(sample, http.reply, valueAt(sample, keys))
      : `no event of the stream holds the reply; under events, name some of: ${types.slice(0, 300)}`;
    throw new CallError(problem, { next: "skip", body: frames.map(({ data }) => data).join("\n") });
  }

  const problem = reported ? "the stream reports an error" : "an event of the stream cannot be read as JSON";
  const ending = cut ?? (isUnreadable(frames.at(-1)) ? "the last event is cut off" : undefined);
  const bodies = records.map(({ body }) => body);
  const model = bodies.map((body) => valueAt(body, ["model"])).find((value) => typeof value === "string");
  const last = frames.findLastIndex((frame) => pieces.get(frame));
  const notesOf = (some: Frame[]): Event[] =>
    finishNotes(some.flatMap(({ body }) => parentsAlong(body, keys)).filter(isRecord));
  // A step that ended in a call is over once more text has followed it.
  const tail = frames.slice(Math.max(0, last));
  const finish = notesOf(frames).filter(({ type }) => type !== "pending" || notesOf(tail).length > 0);
  const thoughts = http.events ? [] : frames.filter((frame) => hasType(frame, REASONING));
  const reasoning = joinPieces([...piecesOf(thoughts, paths, false).values()]);
  const body = broken.map(({ data }) => data).join("\n");
  return {
    events: [
      ...(reasoning ? [{ type: "reasoning", text: reasoning, visible: true } as const] : []),
      ...answerEvents(joinPieces([...pieces.values()], http.cumulative), {
        usage: bodies.map(usageOf).findLast(Boolean),
        modelVersion: model?.slice(0, 200),
      }),
      ...calls,
      ...(ending ? [note("truncated", ending)] : finish),
      ...(broken.length > 0 ? [errorEvent(new CallError(problem, { next: "skip", body }))] : []),
    ],
    tail,
  };
}

/** Learns how an app's streams end, and describes the ending that a later one lacks. The first stream comes from the preflight. */
export function createEndingCheck({ done, url }: HttpTarget): (tail: Frame[]) => string | undefined {
  let usual: string | undefined;
  let isFirst = true;
  return (tail) => {
    const hasDone = done !== undefined && tail.some((frame) => isDone(frame, done));
    // A socket may also end its reply by closing.
    if (done && !isSocketUrl(url))
      return hasDone ? undefined : "the stream stopped before the event under done";
    const signs = tail.flatMap((frame) => closingSign(frame) ?? []);
    if (hasDone) signs.push("its last frame");
    const hasTrailer = tail.slice(1).some((frame) => isJson(frame) && !isPing(frame));
    const trailer = hasTrailer ? ["an event after its text"] : [];
    usual ??= signs.at(-1) ?? (isFirst ? trailer[0] : undefined);
    isFirst = false;
    return usual === undefined || [...signs, ...trailer].includes(usual)
      ? undefined
      : `the stream stopped without ${usual}, with which earlier ones ended; if it may end otherwise, set done`;
  };
}
