import { parseJson } from "../../core/json.ts";
import { parseEvents } from "../../support/net/sse.ts";
import { importOptional } from "../optional.ts";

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

type Smithy = typeof import("@smithy/eventstream-codec");

async function awsCodec(): Promise<InstanceType<Smithy["EventStreamCodec"]>> {
  const smithy = await importOptional<Smithy>("@smithy/eventstream-codec", "4", "Bedrock's streams");
  return new smithy.EventStreamCodec(decode, (text) => Buffer.from(text));
}

/** AWS's binary frames. An event is `{ [its type]: its payload }`, and an exception counts as unreadable. */
export const awsFrames: Framing = {
  contentType: "application/vnd.amazon.eventstream",
  async split(bytes) {
    const codec = await awsCodec();
    const events: unknown[] = [];
    try {
      for (let at = 0; at < bytes.length; at += bytes.readUInt32BE(at)) {
        const { headers, body } = codec.decode(bytes.subarray(at, at + bytes.readUInt32BE(at)));
        const payload = parseJson(decode(body));
        if (headers[":message-type"]?.value !== "event" || !payload) return [undefined];
        events.push({ [String(headers[":event-type"]?.value)]: payload });
      }
    } catch {
      return [undefined];
    }
    return events;
  },
  async join(events) {
    const codec = await awsCodec();
    const header = (value: string) => ({ type: "string" as const, value });
    const frames = events.flatMap(Object.entries).map(([type, payload]) =>
      codec.encode({
        headers: {
          ":event-type": header(type),
          ":content-type": header("application/json"),
          ":message-type": header("event"),
        },
        body: Buffer.from(JSON.stringify(payload)),
      }),
    );
    return Buffer.concat(frames);
  },
};
