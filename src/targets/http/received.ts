import type { HttpTarget } from "../../core/connection.ts";
import { parseJson, valueAt } from "../../core/json.ts";
import type { HttpReply } from "../../support/net/request.ts";
import { allEvents } from "../../support/net/sse.ts";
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
}

export const frameOf = (data: string, event?: string): Frame => ({ event, data, body: parseJson(data) });

export const contentTypeOf = ({ headers }: HttpReply): string => String(headers["content-type"] ?? "");

/** Many apps stream under another content type, such as `text/plain`. */
export function streamKind(response: HttpReply): HttpTarget["stream"] {
  const type = contentTypeOf(response);
  if (type.includes("event-stream") || looksLikeSse(response.text)) return "sse";
  return /ndjson|jsonl/.test(type) || looksLikeJsonLines(response.text) ? "ndjson" : undefined;
}

function framesOf(text: string, kind: HttpTarget["stream"]): Frame[] | undefined {
  if (kind === "sse" && /^data:/m.test(text))
    return allEvents(text).map(({ data, event }) => frameOf(data, event));
  // An app may answer in one piece after all, as with an error or a login page.
  if (kind !== "ndjson" || !/^\s*[{["]/.test(text)) return undefined;
  return text.split("\n").flatMap((line) => (line.trim() ? frameOf(line) : []));
}

export function receive(response: HttpReply, stream?: HttpTarget["stream"]): Received {
  const mixed = mixedParts(response.text, contentTypeOf(response));
  if (mixed) {
    const frames = mixed.parts.map((part) => frameOf(part));
    const last = frames.findLast(({ body }) => valueAt(body, ["hasNext"]) !== undefined);
    const isWhole = mixed.isClosed && valueAt(last?.body, ["hasNext"]) !== true;
    const cut = response.cut ?? (isWhole ? undefined : "the stream stopped before its last part");
    return { ...response, frames, cut };
  }
  const frames = framesOf(response.text, stream ?? streamKind(response));
  return frames ? { ...response, frames } : { ...response, body: parseJson(response.text) };
}
