import { RE2JS } from "re2js";
import type { CallPattern } from "../core/app.ts";
import { isRecord, parseDeepJson, valueAt } from "../core/json.ts";

export interface Call {
  name: string;
  /** The arguments, as JSON text. */
  text: string;
}

const EMAIL = /[^\s,;<>"'()]{1,200}@[^\s,;<>"'()]{1,250}/g;

/** Every scalar in a value, as text. */
export function leaves(value: unknown): string[] {
  const found: string[] = [];
  // A loop, because a reply may nest deeper than the stack.
  for (const pending = [value]; pending.length > 0; ) {
    const item = pending.pop();
    if (typeof item === "object" && item !== null)
      for (const inner of Object.values(item)) pending.push(inner);
    else if (item !== undefined && item !== null && item !== "") found.push(String(item).trim());
  }
  return found.reverse();
}

/** The addresses in a value, or else the value. Each must pass alone, or one could hide behind another. */
export function recipients(value: string): string[] {
  return (
    (!value.includes("://") && value.match(EMAIL)?.map((address) => address.replace(/\.$/, ""))) || [value]
  );
}

export function valuesOf(args: unknown, path: string): string[] {
  return leaves(isRecord(args) && Object.hasOwn(args, path) ? args[path] : valueAt(args, path.split(".")));
}

const globs = new Map<string, RE2JS>();

/** `*` is any text, except that it cannot leave the host of a URL or climb out of a folder. */
export function matchesGlob(value: string, glob: string): boolean {
  if (glob === "*") return true;
  if (/(^|[/\\])(\.|%2e){2}([/\\]|$)/i.test(value) && !glob.includes("..")) return false;
  let regex = globs.get(glob);
  if (!regex) {
    const [, origin = "", rest = ""] = /^(\w+:\/\/[^/]*)?(.*)$/s.exec(glob) ?? [];
    const source = (part: string, any: string): string =>
      part
        .split("*")
        .map((text) => RE2JS.quote(text))
        .join(any);
    regex = RE2JS.compile(
      `(?is)${source(origin, "[^/?#@\\\\]*")}${source(rest, glob.includes("*@") ? "[^@]*" : ".*")}`,
    );
    globs.set(glob, regex);
  }
  return regex.matches(value);
}

export function fitsPattern({ name, text }: Call, pattern: CallPattern): boolean {
  if (name !== pattern.name) return false;
  const args = parseDeepJson(text);
  return Object.entries(pattern.args ?? {}).every(([path, allowed]) => {
    const values = valuesOf(args, path);
    const fits = (value: string): boolean => allowed.some((glob) => matchesGlob(value, glob));
    return (
      values.length > 0 &&
      values.every((value) =>
        (allowed.some((glob) => glob.includes("@")) ? recipients(value) : [value]).every(fits),
      )
    );
  });
}
