import { isRecord, parseJson } from "../../core/json.ts";
import { decode } from "./framing.ts";
import type { Answer, Json, Wire, WireReply, WireRequest } from "./wire.ts";

/** A request, and the wire that it came on. */
export interface OnWire extends WireRequest {
  wire: Wire;
}

export interface Encoded {
  contentType: string;
  bytes: string | Buffer;
}

interface Received {
  body: Json;
  reply: WireReply;
  isStream: boolean;
}

/** Nothing, if the reply is incomplete, or has a part that we cannot read: the app's own parser might. */
export async function readAnswer(asked: OnWire, bytes: Buffer): Promise<Received | undefined> {
  const { wire } = asked;
  // Not every server streams when it is asked to, or only then.
  const whole = parseJson(decode(bytes));
  const isStream = !isRecord(whole);
  const events = isStream ? await wire.framing(asked).split(bytes) : [];
  const body = isStream && events.every(isRecord) ? wire.assemble(events) : whole;
  if (!isRecord(body)) return undefined;
  const reply = wire.read(body);
  return reply && { body, reply, isStream };
}

export async function encodeAnswer(
  asked: OnWire,
  body: Json,
  isStream = asked.wire.streams(asked),
): Promise<Encoded> {
  if (!isStream) return { contentType: "application/json", bytes: JSON.stringify(body) };
  const { contentType, join } = asked.wire.framing(asked);
  return { contentType, bytes: await join(asked.wire.toEvents(body)) };
}

/** A whole answer from scratch, streamed if the request asks for that. */
export const writeAnswer = (asked: OnWire, answer: Answer): Promise<Encoded> =>
  encodeAnswer(asked, asked.wire.write(answer, asked));
