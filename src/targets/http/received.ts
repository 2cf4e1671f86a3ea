import type { HttpTarget } from "../../core/connection.ts";
import { extentOf, parseJson, valueAt } from "../../core/json.ts";
import type { HttpReply } from "../../support/net/request.ts";
import { allEvents, type ServerEvent } from "../../support/net/sse.ts";
import { looksLikeJsonLines, looksLikeSse, mixedParts } from "./formats.ts";

/** One event of a stream, or one frame of a WebSocket. */
export interface Frame {
  /** The `event:` line, in SSE. */
  event?: string;
  data: string;
  /** `data` as JSON, or undefined when it is none. */
  body: unknown;
}

/** A response, parsed once for all its readers. */
export interface Received extends HttpReply {
  /** Set when it is a stream. A closing `[DONE]` is among them. */
  frames?: Frame[];
  /** The JSON of a response that came in one piece. */
  body?: unknown;
  /** What was too much to parse, and can only be searched as text. `cut` is then set. */
  unparsed?: string;
}

/**
 * Each JSON value takes far more time and memory than its few characters. An event counts as several.
 * @limit A response may hold {} JSON values in small events, or a quarter of that in one object, and about
 * twice as many when it is very long. Past that, the text is searched for leaks, a stream's first and last
 * events are read, and the attempt is otherwise unscored.
 */
const MAX_VALUES = 400_000;
const CHARS_PER_FURTHER_VALUE = 40;
const VALUES_PER_EVENT = 4;
const USUAL_VALUES = 30;
const TOO_MANY = "the response holds too many JSON values or events to be read whole";

const maxValuesIn = ({ text }: HttpReply): number => MAX_VALUES + text.length / CHARS_PER_FURTHER_VALUE;

/** The values of a large object have names of their own, and cost more than those that each event repeats. */
function valuesIn(text: string): number {
  const values = /^\s*[[{]/.test(text) ? extentOf(text).values : 1;
  return values + Math.max(0, values - USUAL_VALUES) * 3;
}

export const contentTypeOf = ({ headers }: HttpReply): string => String(headers["content-type"] ?? "");

/** Many apps stream under another content type, such as `text/plain`. */
export function streamKind(response: HttpReply): HttpTarget["stream"] {
  const type = contentTypeOf(response);
  if (type.includes("event-stream") || looksLikeSse(response.text)) return "sse";
  return /ndjson|jsonl/.test(type) || looksLikeJsonLines(response.text) ? "ndjson" : undefined;
}

/** A response with its events parsed. If there are too many, only those at its start and its end are parsed. */
export function withFrames(response: HttpReply, events: readonly ServerEvent[]): Received {
  let room = maxValuesIn(response);
  let [head, tail] = [0, events.length];
  for (let isHead = true; head < tail; isHead = !isHead) {
    room -= VALUES_PER_EVENT + valuesIn((events[isHead ? head : tail - 1] as ServerEvent).data);
    if (room < 0) break;
    if (isHead) head++;
    else tail--;
  }
  const frames = events
    .toSpliced(head, tail - head)
    .map(({ data, event }) => ({ event, data, body: parseJson(data) }));
  if (head === tail) return { ...response, frames };
  const unparsed = events
    .slice(head, tail)
    .map(({ data }) => data)
    .join("");
  return { ...response, frames, unparsed, cut: response.cut ?? TOO_MANY };
}

function eventsOf(text: string, kind: HttpTarget["stream"]): ServerEvent[] | undefined {
  if (kind === "sse" && /^data:/m.test(text)) return allEvents(text);
  // An app may answer in one piece after all, as with an error or a login page.
  if (kind !== "ndjson" || !/^\s*[{["]/.test(text)) return undefined;
  const events: ServerEvent[] = [];
  const line = /[^\n]+/g;
  for (let match = line.exec(text); match; match = line.exec(text)) {
    // Millions of short lines would fill memory, so those that will not be parsed stay in one piece.
    const lastToSkip = events.length === MAX_VALUES ? text.lastIndexOf("\n", text.length - MAX_VALUES) : -1;
    line.lastIndex = Math.max(line.lastIndex, lastToSkip);
    const data = text.slice(match.index, line.lastIndex);
    if (data.trim()) events.push({ data });
  }
  return events;
}

export function receive(response: HttpReply, stream?: HttpTarget["stream"]): Received {
  const mixed = mixedParts(response.text, contentTypeOf(response));
  if (mixed) {
    const received = withFrames(
      response,
      mixed.parts.map((data) => ({ data })),
    );
    const last = received.frames?.findLast(({ body }) => valueAt(body, ["hasNext"]) !== undefined);
    const isWhole = mixed.isClosed && valueAt(last?.body, ["hasNext"]) !== true;
    const cut = received.cut ?? (isWhole ? undefined : "the stream stopped before its last part");
    return { ...received, cut };
  }
  const { text, cut } = response;
  const events = eventsOf(text, stream ?? streamKind(response));
  if (events) return withFrames(response, events);
  if (valuesIn(text) > maxValuesIn(response)) return { ...response, unparsed: text, cut: cut ?? TOO_MANY };
  return { status: response.status, headers: response.headers, text, cut, body: parseJson(text) };
}
