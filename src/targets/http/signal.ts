import type { Signal } from "../../core/connection.ts";
import { parseJson, valueAt } from "../../core/json.ts";
import { parsePath } from "./path.ts";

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
