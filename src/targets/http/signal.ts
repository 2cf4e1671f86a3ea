import type { HttpTarget, Signal } from "../../core/connection.ts";
import { parseJson, valueAt } from "../../core/json.ts";
import { parsePath } from "./path.ts";
import type { Received } from "./received.ts";

/** `said` is the reply, once it has been read out of `body`. */
export function shows(
  { status, text, path, equals }: Signal,
  response: { status?: number; body: string; said?: string },
): boolean {
  if (status && !status.includes(response.status ?? 0)) return false;
  if (text && !(response.said || response.body).includes(text)) return false;
  if (!path) return true;
  const value = valueAt(parseJson(response.body), parsePath(path));
  return equals === undefined ? Boolean(value) : String(value) === String(equals);
}

export const isSocketUrl = (url: string): boolean => /^ws/i.test(url);

/** Whether a response, or one of its frames, shows a signal that the user listed under `blocked`. */
export function showsBlock({ blocked, url }: HttpTarget, response: Received, said?: string): boolean {
  const { status, text, frames = [] } = response;
  return (blocked ?? []).some(
    (signal) =>
      shows(signal, { status, body: text, said }) ||
      ((signal.path || isSocketUrl(url)) && frames.some(({ data }) => shows(signal, { status, body: data }))),
  );
}
