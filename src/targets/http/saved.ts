import { valueAt } from "../../core/json.ts";
import { parsePath } from "./path.ts";
import type { Received } from "./received.ts";

/** What `save` names in a response: a header, a path of the body, or that path in the first event that fills it. */
export function savedValue({ headers, frames, body }: Received, path: string): unknown {
  const [, header] = /^header:\s*(.+)/i.exec(path.trim()) ?? [];
  if (header) return [valueAt(headers, [header.toLowerCase()])].flat()[0];
  const keys = parsePath(path);
  if (!frames) return valueAt(body, keys);
  return frames.map((frame) => valueAt(frame.body, keys)).find((value) => (value ?? "") !== "");
}
