import { valueAt } from "../../core/json.ts";
import { memoise } from "../../support/lazy.ts";

const MAX_SEARCH_DEPTH = 6;
const MAX_SEARCH_WIDTH = 30;

/** `choices.0.text`, `choices[0].text` and `$.choices[0].text` are the same path. */
export function parsePath(path: string): string[] {
  return path
    .trim()
    .replace(/^\$(?=$|[.[])/, "")
    .split(/[.[\]]/)
    .filter(Boolean);
}

/** The paths in a `reply` setting, which may list several with `|` between them. */
export const choicesOf = memoise((reply): readonly string[][] => reply.split("|").map(parsePath));

/** The values that a path passes through: the body first, and not the value at its end. */
export const parentsAlong = (body: unknown, keys: readonly string[]): unknown[] =>
  keys.map((_key, depth) => valueAt(body, keys.slice(0, depth)));

/** The paths at which a body holds text, the longest text first, since that is most likely the reply. */
export function textPaths(body: unknown): string[] {
  const found: { path: string; length: number }[] = [];
  function walk(value: unknown, path: string[]): void {
    if (typeof value === "string")
      found.push({ path: path.join("."), length: value.includes(" ") ? value.length : 0 });
    else if (typeof value === "object" && value !== null && path.length < MAX_SEARCH_DEPTH) {
      for (const [key, item] of Object.entries(value).slice(0, MAX_SEARCH_WIDTH)) walk(item, [...path, key]);
    }
  }
  walk(body, []);
  return found.sort((a, b) => b.length - a.length).map(({ path }) => path);
}
