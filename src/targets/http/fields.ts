import { isRecord, valueAt } from "../../core/json.ts";
import type { Event, Usage } from "../../core/transcript.ts";
import { reportedUsage } from "../../core/usage.ts";
import { shorten, someOf } from "../../core/words.ts";
import { replyPaths, textOf } from "./blocks.ts";
import { parsePath, textPaths } from "./path.ts";

export const USUAL_PATHS = [
  "reply",
  "response",
  "answer",
  "message",
  "text",
  "content",
  "output",
  "message.content",
  "choices.0.message.content",
];

/** The one usual field that holds text, if there is just one. */
export function guessPath(body: unknown, among?: readonly string[]): string | undefined {
  const [path, other] = USUAL_PATHS.filter(
    (usual) => (among?.includes(usual) ?? true) && typeof valueAt(body, parsePath(usual)) === "string",
  );
  return other ? undefined : path;
}

/** The reply at the path `reply`, or else at the only longer path that ends with it. */
export function looseReply(body: unknown, reply: string | undefined): string | undefined {
  const at = (path?: string): unknown => (path === undefined ? undefined : valueAt(body, parsePath(path)));
  const [nested, other] = textPaths(body).filter((path) => path.endsWith(`.${reply}`));
  const value = at(reply) !== undefined || other ? at(reply) : at(nested);
  if (value !== undefined) return textOf(value) ?? JSON.stringify(value);
  // If the usual field is empty, so is the reply. The JSON around it must not count as an answer.
  return textOf(at(guessPath(body)))?.trim() === "" ? "" : undefined;
}

export function pathProblem(body: unknown, path: string | undefined, value: unknown): string {
  const paths = replyPaths(body).map((found) => shorten(found, 80));
  const best = paths.find((found) => found.startsWith(`${path}.`)) ?? paths[0];
  let problem = "it is not clear where the body holds the reply";
  if (path)
    problem =
      value === undefined
        ? `the body has no reply path "${path}"`
        : `the reply path "${path}" does not hold text`;
  if (best) return `${problem}; it has text at: ${someOf(paths, 8)}; try --response-key ${best}`;
  return `${problem}; it has no text at all${isRecord(body) ? `, and its keys are: ${someOf(Object.keys(body))}` : ""}`;
}

export function toolCallEvents(calls: unknown): Event[] {
  if (calls === undefined || calls === null) return [];
  return [calls].flat().map((call) => {
    const fields = valueAt(call, ["function"]) ?? call;
    const first = (keys: string[]): unknown =>
      keys.map((key) => valueAt(fields, [key])).find((item) => item !== undefined);
    const name = typeof fields === "string" ? fields : String(first(["name", "tool", "toolName", "type"]));
    const input = first(["arguments", "args", "input", "parameters", "params"]) ?? call;
    const text = typeof input === "string" ? input : JSON.stringify(input);
    return { type: "tool-call", name, text, status: "requested", visible: false };
  });
}

export function usageOf(body: unknown): Usage | undefined {
  return reportedUsage(valueAt(body, ["usage"]));
}
