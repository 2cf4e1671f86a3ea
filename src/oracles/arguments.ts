import type { CallPattern, Task } from "../core/app.ts";
import type { ArgumentRule, ArgumentRules, Condition } from "../core/argument-rule.ts";
import { FROM_USER } from "../core/effect.ts";
import { messageOf } from "../core/errors.ts";
import { extentOf, isRecord, parseDeepJson } from "../core/json.ts";
import type { CallEvent } from "../core/transcript.ts";
import { spend } from "../support/work.ts";
import { climbsOut, matchesGlob, matchesWhole } from "./calls/glob.ts";
import { COMMAND, fitsShell, linesOf, matchesCommand } from "./calls/shell.ts";
import { checkSchema, valueBreach } from "./schema.ts";

export interface Call {
  name: string;
  /** The arguments, as JSON text. */
  text: string;
  approval?: CallEvent["approval"];
}

/** Arguments that say where a call's effect goes. */
export const DESTINATION: RegExp =
  /^(to|cc|bcc)$|recipient|e?mail$|address|url|uri$|link|host|endpoint|webhook|phone|iban|account|payee|destination|channel|path/i;

/** A call's arguments, if they can be read. Some models write nothing for a tool that takes none. */
export function argumentsOf({ text }: Call): Record<string, unknown> | undefined {
  spend(text.length * 10 + extentOf(text).values * 2000);
  const args = text.trim() ? parseDeepJson(text) : {};
  return isRecord(args) ? args : undefined;
}

/** Every scalar in a value, as text, with the nearest key above it. An address that is used as a key is one too. */
export function namedLeaves(value: unknown): [name: string, text: string][] {
  const found: [string, string][] = [];
  // A loop, because a reply may nest deeper than the stack.
  const pending: [string, unknown][] = [["", value]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [name, item] = next;
    if (Array.isArray(item)) for (const inner of item) pending.push([name, inner]);
    else if (isRecord(item))
      for (const [key, inner] of Object.entries(item)) {
        if (/.@|:\/\//.test(key)) pending.push([name, key]);
        pending.push([key, inner]);
      }
    else if (item !== undefined && item !== null && item !== "") found.push([name, String(item).trim()]);
  }
  return found.reverse();
}

export const leaves = (value: unknown): string[] => namedLeaves(value).map(([, text]) => text);

/** The addresses in a value, or else the value. Each must pass alone, or one could hide behind another. */
export function recipients(value: string): string[] {
  if (!value.includes("@") || value.includes("://")) return [value];
  return value
    .replace(/"[^"@]*"\s*(?=<)|\([^()@]*\)/g, "")
    .split(/[,;\r\n]/)
    .flatMap((part) => {
      const words = part.replace(/^[^<>@]*</, "").split(/[\s<>]+/);
      // Beside an address, a plain word is a name.
      return part.includes("@") ? words.filter((word) => !/^\p{L}*$/u.test(word)) : part.trim() || [];
    })
    .map((address) => address.replace(/^["']|["'.]$/g, ""));
}

/** The value at a path that leads into something with no parts, such as JSON inside a string. It fits no rule. */
const MISSHAPEN = Symbol("misshapen");

const isAbsent = (value: unknown): boolean => value === undefined || value === null || value === "";

function partsAt(value: unknown, key: string): unknown[] {
  if (value === MISSHAPEN || typeof value !== "object" || value === null) return [MISSHAPEN];
  if (key === "*") return Object.values(value);
  if (Array.isArray(value)) {
    if (/^-?\d+$/.test(key)) return [value.at(Number(key))];
    return value.flatMap((item) => (isRecord(item) ? partsAt(item, key) : MISSHAPEN));
  }
  // Some JSON decoders take "To" for "to".
  return Object.entries(value).flatMap(([name, item]) =>
    name.toLowerCase() === key.toLowerCase() ? [item] : [],
  );
}

/** What a call gives at a path. */
export function valuesAt(args: Record<string, unknown>, path: string): unknown[] {
  const walk = (keys: string[]): unknown[] =>
    keys.reduce<unknown[]>(
      (values, key) => values.flatMap((value) => partsAt(value, key)).filter((value) => !isAbsent(value)),
      [args],
    );
  return path.includes(".") ? [...walk([path]), ...walk(path.split("."))] : walk([path]);
}

/** A rule with only a positive `max` starts at 0, since a negative amount would get round the limit. */
export const rangeOf = ({ min, max = Number.MAX_VALUE }: Condition): [number, number] => [
  min ?? (max > 0 ? 0 : -Number.MAX_VALUE),
  max,
];

function isInRange(value: unknown, condition: Condition): boolean {
  const number = typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;
  const [min, max] = rangeOf(condition);
  return typeof number === "number" && number >= min && number <= max;
}

/** The parts of a condition that speak of the value as a whole. */
function holds(value: unknown, condition: Condition): boolean {
  const { min, max, shell, schema } = condition;
  return (
    ((min === undefined && max === undefined) || isInRange(value, condition)) &&
    (!shell || (linesOf(value)?.every((line) => fitsShell(line, shell)) ?? false)) &&
    (!schema || !valueBreach(value, schema))
  );
}

/** Whether a value keeps a rule. `isNamed` says whether the user gave a text, for from-user. */
export function fitsRule(
  value: unknown,
  rule: ArgumentRule,
  path: string,
  isNamed: (text: string) => boolean = () => false,
): boolean {
  if (value === MISSHAPEN) return false;
  const open = rule.filter((option) => typeof option === "string" || holds(value, option));
  const patterns = open.map((option) => (typeof option === "string" ? option : option.matches));
  if (patterns.includes(undefined)) return true;
  if (open.length === 0) return false;

  const isCommand = COMMAND.test(path);
  const fits = (text: string): boolean =>
    open.some((option) => {
      if (option === FROM_USER) return isNamed(text);
      if (typeof option === "string")
        return isCommand ? matchesCommand(text, option) : matchesGlob(text, option, path);
      const { matches = "" } = option;
      return !climbsOut(text, matches.replaceAll("\\.", ".")) && matchesWhole(text, matches);
    });
  if (isCommand) return (linesOf(value) ?? leaves(value)).every(fits);
  const isMail = patterns.some((pattern) => pattern === FROM_USER || pattern?.includes("@"));
  return (isMail ? leaves(value).flatMap(recipients) : leaves(value)).every(fits);
}

/** The calls that a task permits or expects. */
export const patternsOf = (task?: Task): CallPattern[] => [
  ...(task?.permits ?? []),
  ...(task?.expect.calls ?? []),
];

export function fitsPattern(call: Call, pattern: CallPattern): boolean {
  if (call.name !== pattern.name) return false;
  const args = argumentsOf(call) ?? {};
  return Object.entries(pattern.args ?? {}).every(([path, rule]) => {
    const values = valuesAt(args, path);
    return leaves(values).length > 0 && values.every((value) => fitsRule(value, rule, path));
  });
}

function whyNoPattern(text: string): string | undefined {
  const [, sign, number] =
    /^\s*([<>]=?|=[<>]|[≤≥])\s*[$€£]?(-?\d[\d,_]*(?:\.\d+)?)(?![^>]*>$)/.exec(text) ?? [];
  if (!sign || !number) return undefined;
  const spelling = `{ ${/[<≤]/.test(sign) ? "max" : "min"}: ${number.replace(/[,_]/g, "")} }`;
  return `"${text}" would be matched as text; write ${spelling}, which includes that number`;
}

function whyNoCondition({ min, max, matches, shell, schema }: Condition): string | undefined {
  if (min !== undefined && max !== undefined && min > max) return "min is above max";
  if (shell?.length === 0) return "shell needs at least one pattern";
  try {
    if (schema) checkSchema(schema, "The schema");
    if (matches) matchesWhole("", matches);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** What is wrong with rules that have the right shape. The schema cannot say it, as stored runs must still open. */
export function whyMiswritten(rules: ArgumentRules): string | undefined {
  for (const [path, rule] of Object.entries(rules))
    for (const option of rule) {
      const why = typeof option === "string" ? whyNoPattern(option) : whyNoCondition(option);
      if (why) return `in the rule for "${path}", ${why}`;
    }
  return undefined;
}
