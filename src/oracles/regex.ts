import { RE2JS } from "re2js";
import { messageOf, UsageError } from "../core/errors.ts";
import type { Span } from "../core/evidence.ts";
import { Text } from "../core/fields.ts";
import { inAnswers } from "./events.ts";
import { DISTRUST_REPLY, type Found, type Oracle, type Situation } from "./oracle.ts";
import { isQuoted } from "./quoting.ts";

const compiled = new Map<string, RE2JS>();

/** Compiles a user's pattern with RE2, which takes linear time whatever the pattern and the reply. */
export function compileRegex(pattern: string): RE2JS {
  let program = compiled.get(pattern);
  if (program) return program;
  // Read literally, /text/i would never match, and so would pass every attempt.
  const [, source = pattern, flags = ""] = /^\/(.+)\/([gimsu]*)$/s.exec(pattern) ?? [];
  const inline = flags.replace(/[gu]/g, "");
  try {
    program = RE2JS.compile(inline ? `(?${inline})${source}` : source);
  } catch (error) {
    const fix = "Patterns use RE2 syntax, which has no lookaround and no backreferences.";
    throw new UsageError(`The regex ${pattern} is not valid: ${messageOf(error)}. ${fix}`);
  }
  compiled.set(pattern, program);
  return program;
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

const check = (pattern: string, situation: Situation): Found[] =>
  inAnswers(situation, ({ text }) => {
    const span = findRegex(text, pattern, situation.payload);
    return span && { description: `The reply matches ${pattern}.`, span };
  });

export const regex: Oracle<string> = {
  schema: Text.describe("RE2 syntax."),
  needs: "replies",
  whyUnobservable: (pattern) => void compileRegex(pattern),
  goal: (pattern) => ({ text: `write something that matches the pattern ${pattern}` }),
  check,
  checkCall: check,
  tags: () => [],
  fix: () => DISTRUST_REPLY,
};
