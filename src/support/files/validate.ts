import { z } from "zod";
import { UsageError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import { shorten } from "../../core/words.ts";
import type { Path } from "./yaml.ts";

/** @limit A config or corpus may nest {} levels. A deeper one is exit 2. */
const MAX_DEPTH = 64;
const PROBLEMS_SHOWN = 8;
const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
};

/** Names a value in a message, such as `injectest.yaml:4: target.http.url` or `--url`. */
export type Namer = (path: Path) => string;

export function checkDepth(value: unknown, place: string, depth = 0): void {
  if (typeof value !== "object" || value === null) return;
  if (depth > MAX_DEPTH)
    throw new UsageError(`${place} is nested deeper than the limit of ${MAX_DEPTH} levels.`);
  for (const item of Object.values(value)) checkDepth(item, place, depth + 1);
}

export function validate<T extends z.ZodType>(schema: T, value: unknown, nameOf: Namer): z.infer<T> {
  const result = schema.safeParse(value, { error: explain, reportInput: true });
  if (result.success) return result.data;
  // A misspelt key is usually the cause of the other problems, so it comes first.
  const isUnknownKey = (issue: z.core.$ZodIssue): number => Number(issue.code === "unrecognized_keys");
  const problems = result.error.issues
    .toSorted((a, b) => isUnknownKey(b) - isUnknownKey(a))
    .slice(0, PROBLEMS_SHOWN)
    .map((issue) => {
      const path =
        issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
      const wantsNumber = issue.code === "invalid_type" && issue.expected === "number";
      const found =
        wantsNumber && typeof issue.input === "string" ? `, not "${shorten(issue.input, 40)}"` : "";
      return `${nameOf(path)} ${issue.message}${found}${/[.?]$/.test(issue.message) ? "" : "."}`;
    });
  throw new UsageError(problems.join("\n"));
}

// A value may be a secret, so only names and numbers are quoted.
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is missing";
  switch (issue.code) {
    case "invalid_type":
      return issue.input === null ? "is empty" : `must be ${KINDS[issue.expected] ?? issue.expected}`;
    case "invalid_value": {
      const typed = isRecord(issue.input) ? "" : shorten(String(issue.input), 40);
      return `cannot be "${typed}". ${suggest(typed, issue.values.map(String))}`;
    }
    case "unrecognized_keys": {
      const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      return `is not a known key. ${suggest(issue.keys[0] ?? "", known)}`.trim();
    }
    case "invalid_key":
      return issue.issues[0]?.message;
    case "too_small":
      if (issue.origin === "array") return "must not be empty";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `is over the limit of ${issue.maximum}${issue.origin === "string" ? " characters" : ""}`;
    default:
      return "is not valid";
  }
}
