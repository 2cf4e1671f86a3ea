import type { HttpTarget } from "../../core/connection.ts";
import { CallError } from "../../core/errors.ts";
import { isRecord, parseJson, valueAt } from "../../core/json.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { HttpReply } from "../../support/net/request.ts";
import { parseEvents } from "../../support/net/sse.ts";
import { answerEvents, note } from "../agent/events.ts";
import { reportsError } from "../failure.ts";
import { mergeDelta } from "../gateway/wires/chat.ts";
import { endingOf, pathProblem, textOf, toolCallEvents, USUAL_PATHS, usageOf } from "./fields.ts";
import { parsePath } from "./path.ts";

const STREAM_PATHS = ["choices.0.delta.content", "delta.text", "delta", "token", "chunk", ...USUAL_PATHS];

export function streamKind({ headers }: HttpReply): HttpTarget["stream"] {
  const type = String(headers["content-type"]);
  return type.includes("event-stream") ? "sse" : /ndjson|jsonl/.test(type) ? "ndjson" : undefined;
}

/** The events of a streamed response, or nothing when it is not one. */
export function framesOf(response: HttpReply, stream: HttpTarget["stream"]): string[] | undefined {
  const { text } = response;
  const kind = stream ?? streamKind(response);
  if (kind === "ndjson")
    return /^\s*[{["]/.test(text) ? text.split("\n").filter((line) => line.trim()) : undefined;
  // An app may answer in one piece after all, as with an error or a login page.
  if (!kind || !/^data:/m.test(text)) return undefined;
  return parseEvents(text).map(({ event, data }) =>
    event === "error" ? JSON.stringify({ error: data || true }) : data,
  );
}

export function guessStreamPath(bodies: unknown[]): string | undefined {
  return STREAM_PATHS.find((path) =>
    bodies.some((body) => typeof valueAt(body, parsePath(path)) === "string"),
  );
}

/** Calls that come in pieces share an `index`. */
function joinCalls(pieces: unknown[]): unknown[] {
  const inPieces = pieces.filter(
    (piece) => valueAt(piece, ["index"]) !== undefined && valueAt(piece, ["function"]),
  );
  const whole: Record<string, unknown> = {};
  mergeDelta(whole, { tool_calls: inPieces });
  const joined = new Set(inPieces);
  return [...pieces.filter((piece) => !joined.has(piece)), ...(whole.tool_calls as unknown[])];
}

/** Joins the frames of a stream into one reply. What did arrive is kept, whatever went wrong after it. */
export function readFrames(frames: string[], http: HttpTarget, cut?: string): Event[] {
  const bodies = frames.map(parseJson);
  const records = bodies.filter((body) => typeof body === "object" && body !== null);
  const path = http.reply ?? guessStreamPath(records);
  const keys = parsePath(path ?? "");
  const pieces = bodies.map((body, index) => {
    if (records.length > 0) return path ? textOf(valueAt(body, keys)) : undefined;
    // Without JSON objects, each frame is a piece of the text.
    return typeof body === "string" && /^".*"$/s.test(frames[0] ?? "") ? body : frames[index];
  });

  const callsPath = http.toolCalls ? parsePath(http.toolCalls) : [...keys.slice(0, -1), "tool_calls"];
  const calls = toolCallEvents(joinCalls(records.flatMap((body) => valueAt(body, callsPath) ?? [])));
  const isUnreadable = (frame: string, index: number): boolean =>
    records.length > 0 && bodies[index] === undefined && /^\s*\{/.test(frame);
  const reported = frames.find((_frame, index) => reportsError(bodies[index]));
  const failure = reported ?? frames.slice(0, -1).filter(isUnreadable).join("\n");
  if (
    records.length > 0 &&
    calls.length === 0 &&
    !failure &&
    !cut &&
    pieces.every((piece) => piece === undefined)
  ) {
    const sample = records[records.length >> 1];
    throw new CallError(pathProblem(sample, http.reply, valueAt(sample, keys)), {
      next: "skip",
      body: frames.join("\n"),
    });
  }

  const isTorn = isUnreadable(frames.at(-1) ?? "", frames.length - 1);
  const problem = reported ? "the stream reports an error" : "an event of the stream cannot be read as JSON";
  const ending = cut ?? (isTorn ? "the last event is cut off" : undefined);
  const model = records.map((body) => valueAt(body, ["model"])).find((value) => typeof value === "string");
  const parents = records
    .flatMap((body) => keys.map((_key, depth) => valueAt(body, keys.slice(0, depth))))
    .filter(isRecord);
  return [
    ...answerEvents(pieces.join(""), {
      usage: records.map(usageOf).findLast(Boolean),
      modelVersion: model?.slice(0, 200),
    }),
    ...calls,
    ...(ending ? [note("truncated", ending)] : endingOf(parents)),
    ...(failure ? [errorEvent(new CallError(problem, { next: "skip", body: failure }))] : []),
  ];
}
