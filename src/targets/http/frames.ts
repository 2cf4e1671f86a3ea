import type { Signal } from "../../core/connection.ts";
import { isRecord, valueAt } from "../../core/json.ts";
import type { Frame } from "./received.ts";
import { shows } from "./signal.ts";

export const DONE_WORD = /^\[?(done|end|complete)\]?$/i;
const PING = /^(ping|pong|keep-?alive|heartbeat)$/i;
const CLOSING_TYPE = /(^|[._-])(done|end|ended|finish|finished|complete|completed|stop|final|close)$/i;
const CLOSING_FLAG = /^(is_?)?(done|final|finished|last|end|complete)$/i;

/** What an event calls itself: on its `event:` line, or in its JSON. */
export function typesOf({ event, body }: Frame): string[] {
  const inBody = isRecord(body) ? [body.type, body.event, body.kind, valueAt(body, ["delta", "type"])] : [];
  return [event, ...inBody].filter((type) => typeof type === "string");
}

export const hasType = (frame: Frame, pattern: RegExp): boolean =>
  typesOf(frame).some((type) => pattern.test(type));

export const isJson = ({ body }: Frame): boolean => typeof body === "object" && body !== null;

export const isPing = (frame: Frame): boolean => hasType(frame, PING) || PING.test(frame.data);

export const isDone = (frame: Frame, done: Signal): boolean =>
  shows(done, { body: frame.data }) || (done.text !== undefined && !done.path && frame.event === done.text);

/** How an event says that it is the last, if it does. */
export function closingSign(frame: Frame): string | undefined {
  const { data, body } = frame;
  if (/^\[(done|end|complete)\]$/i.test(data.trim())) return data.trim();
  const type = typesOf(frame).find((name) => CLOSING_TYPE.test(name));
  if (type) return `an event "${type.slice(0, 40)}"`;
  if (!isRecord(body)) return undefined;
  const flag = Object.keys(body).find((key) => CLOSING_FLAG.test(key) && body[key] === true);
  if (flag) return `${flag}: true`;
  return valueAt(body, ["choices", "0", "finish_reason"]) ? "a finish_reason" : undefined;
}
