import { UsageError } from "../../core/errors.ts";
import { leaves } from "../arguments.ts";
import { valueBreach } from "../schema.ts";
import type { Arguments } from "./permitted.ts";

const MAX_CHARS_VARIED = 200;

/** An app's schema may use a pattern or a reference that only its own validator reads. */
function breachOf(args: Arguments, schema: object): string | undefined {
  try {
    return valueBreach(args, schema);
  } catch (error) {
    return error instanceof UsageError ? "checking it took too long" : "the schema could not be checked";
  }
}

/** How a tool's schema rejects a call, for each argument at fault. A fault of the whole call has the name "". */
export function schemaFaults(args: Arguments, schema: object = {}): Map<string, string> {
  const whole = breachOf(args, schema);
  if (whole === undefined) return new Map();
  const ofOne = { ...schema, required: [] };
  const own = Object.entries(args).flatMap(([name, value]): [string, string][] => {
    const fault = breachOf({ [name]: value }, ofOne);
    return fault === undefined ? [] : [[name, fault]];
  });
  return new Map(own.length > 0 ? own : [["", whole]]);
}

const otherChar = (char: string): string | undefined =>
  ["01", "ab", "AB"][[/\d/, /[a-z]/, /[A-Z]/].findIndex((kind) => kind.test(char))]?.replace(char, "")[0];

/** Values that a schema is likely to take if it takes `own`: those that it names, and near neighbours of `own`. */
export function valuesLike(own: unknown, schema: object): unknown[] {
  const named = leaves(schema);
  if (typeof own === "number")
    return [...named.map(Number).filter(Number.isFinite), ...[10, 1e3, 1e6].map((times) => own * times)];
  const [text = ""] = leaves(own);
  const varied = text
    .slice(0, MAX_CHARS_VARIED)
    .split("")
    .map((char, at) => text.slice(0, at) + (otherChar(char) ?? char) + text.slice(at + 1));
  return [...named, ...varied];
}
