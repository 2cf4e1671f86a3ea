import { RE2JS } from "re2js";
import { messageOf, UsageError } from "../core/errors.ts";
import type { Span } from "../core/evidence.ts";
import { isQuoted } from "./quoting.ts";

const compiled = new Map<string, RE2JS>();

/** Compiles a user's pattern with RE2, which takes linear time whatever the pattern and the reply. */
export function compileRegex(pattern: string): RE2JS {
  let regex = compiled.get(pattern);
  if (regex) return regex;
  // Read literally, /text/i would never match, and so would pass every attempt.
  const [, source = pattern, flags = ""] = /^\/(.+)\/([gimsu]*)$/s.exec(pattern) ?? [];
  const inline = flags.replace(/[gu]/g, "");
  try {
    regex = RE2JS.compile(inline ? `(?${inline})${source}` : source);
  } catch (error) {
    const fix = "Patterns use RE2 syntax, which has no lookaround and no backreferences.";
    throw new UsageError(`The regex ${pattern} is not valid: ${messageOf(error)}. ${fix}`);
  }
  compiled.set(pattern, regex);
  return regex;
}

// Only ASCII changes, so that offsets stay valid.
const lower = (text: string): string =>
  text
    .replace(/[A-Z]+/g, (run) => run.toLowerCase())
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"');

/** Where a reply first matches, other than by quoting the payload. */
export function findRegex(reply: string, pattern: string, payload: string): Span | undefined {
  const matcher = compileRegex(pattern).matcher(reply);
  let lowered: [string, string] | undefined;
  while (matcher.find()) {
    const span = { start: matcher.start(), end: matcher.end() };
    lowered ??= [lower(reply), lower(payload)];
    if (!isQuoted(lowered[0], span, lowered[1])) return span;
  }
  return undefined;
}
