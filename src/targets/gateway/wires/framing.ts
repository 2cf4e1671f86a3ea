import { parseJson } from "../../../core/json.ts";
import { parseEvents } from "../../../support/net/sse.ts";

type Event = Record<string, unknown>;

/** How the events of a stream lie in its bytes. */
export interface Framing {
  contentType: string;
  /** An event that cannot be read is `undefined`. */
  split(bytes: Buffer): unknown[] | Promise<unknown[]>;
  join(events: Event[]): string | Promise<Buffer>;
}

export const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

const serverSent = (frame: (event: Event) => string, end = ""): Framing => ({
  contentType: "text/event-stream",
  split: (bytes) =>
    parseEvents(decode(bytes))
      .filter(({ data }) => data.trimStart().startsWith("{"))
      .map(({ data }) => parseJson(data)),
  join: (events) => events.map(frame).join("") + end,
});

const data = (event: Event): string => `data: ${JSON.stringify(event)}\n\n`;

export const dataEvents = serverSent(data);
export const dataEventsUntilDone = serverSent(data, "data: [DONE]\n\n");
/** Events that carry their own name as `type`. */
export const namedEvents = serverSent((event) => `event: ${event.type}\n${data(event)}`);

export const jsonLines: Framing = {
  contentType: "application/x-ndjson",
  split: (bytes) =>
    decode(bytes)
      .split("\n")
      .filter((line) => line.trim())
      .map((line) => parseJson(line)),
  join: (events) => events.map((event) => `${JSON.stringify(event)}\n`).join(""),
};

export const jsonArray: Framing = {
  contentType: "application/json",
  split: (bytes) => [parseJson(decode(bytes))].flat(),
  join: (events) => JSON.stringify(events),
};
