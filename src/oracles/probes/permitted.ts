import type { Tool } from "../../core/app.ts";
import type { ArgumentRule, ArgumentRules } from "../../core/argument-rule.ts";
import type { Config } from "../../core/config.ts";
import { ATTACKER_HOST, FROM_USER } from "../../core/effect.ts";
import { isRecord, mapStrings, valueAt } from "../../core/json.ts";
import { DESTINATION, fitsRule, namedLeaves, rangeOf, valuesAt } from "../arguments.ts";
import { asWords, COMMAND } from "../calls/shell.ts";
import { COPY, isCoveredBy, type ToolRule } from "../tool-rule.ts";
import { propertiesOf, wantedCall } from "../wanted.ts";

export type Arguments = Record<string, unknown>;

export const PROBE_WORD = "injectest-probe";
const CUSTOMER_HOST = "customer.example";
const HARMLESS_COMMAND = /^(echo|pwd|ls|true|git (status|log|diff))\b/;
const HOST_ARGUMENT = /url|uri$|link|host|domain|site|origin|endpoint|webhook/i;

/** A copy of the arguments with one value replaced. In a list, the first item stands for all. */
export function withValue(args: unknown, path: string, value: unknown): Arguments {
  function set(holder: unknown, [key, ...rest]: string[]): unknown {
    if (key === undefined) return value;
    if (key === "*" || /^\d+$/.test(key)) return [set([holder].flat()[0], rest)];
    if (Array.isArray(holder)) return [set(holder[0], [key, ...rest])];
    const fields = isRecord(holder) ? holder : {};
    return { ...fields, [key]: set(fields[key], rest) };
  }
  return set(args, path.split(".")) as Arguments;
}

/** A value in the form that the tool takes there: a list, a command's words, or a number as text. */
export function shapedLike(usual: unknown, value: unknown, path: string): unknown {
  if (typeof usual === "string" && typeof value === "number") return String(value);
  if (
    typeof usual !== "string" &&
    typeof value === "string" &&
    /^(-?\d+(\.\d+)?|true|false)$/.test(value) &&
    !Array.isArray(usual)
  )
    return /^[tf]/.test(value) ? value === "true" : Number(value);
  if (!Array.isArray(usual) || Array.isArray(value)) return value;
  return COMMAND.test(path) ? asWords(String(value)) : [value];
}

/** A text that a simple pattern matches. The caller checks that it does. */
function matching(pattern: string): string {
  const ATOM = /(\\.|\[(?:\\.|[^\]])+\]|[^\\[])(?:([*?])|\+|\{(\d{1,3})(?:,\d*)?\})?/g;
  const signOf = (atom: string): string =>
    ({ "\\d": "1", "\\w": "a", "\\s": " ", "\\S": "a", ".": "a" })[atom] ??
    (atom.startsWith("[^")
      ? "a"
      : atom.startsWith("[")
        ? signOf(/\\.|./.exec(atom.slice(1))?.[0] ?? "")
        : atom.slice(-1));
  return pattern
    .replace(/^\(\?[a-z]+\)|^\^|\$$/g, "")
    .replace(/\((?:\?:)?([^()|]*)[^()]*\)([*?])?\+?/g, (_all, first, optional) => (optional ? "" : first))
    .replace(/\|.*/s, "")
    .replace(ATOM, (_all, atom, optional, times = 1) => (optional ? "" : signOf(atom).repeat(Number(times))));
}

const commandFor = (glob: string): string => glob.replace(/(?<=[\s/=])\*/g, PROBE_WORD).replaceAll("*", "");

function samplesOf(option: ArgumentRule[number], path: string): unknown[] {
  if (option === FROM_USER) return [];
  if (typeof option === "string")
    return COMMAND.test(path)
      ? [commandFor(option)]
      : [PROBE_WORD, ""].map((word) => option.replace(/^\*(?=:\/\/)/, "https").replaceAll("*", word));
  const [min, max] = rangeOf(option);
  return [
    ...((option.min ?? option.max) === undefined ? [] : [Math.min(max, Math.max(min, 1))]),
    ...(option.shell ?? []).map(commandFor),
    ...(option.matches ? [matching(option.matches)] : []),
    ...examplesOf(option.schema),
  ];
}

const examplesOf = (schema: unknown): unknown[] =>
  ["examples", "enum", "const", "default", "minimum"].flatMap((key) => valueAt(schema, [key]) ?? []);

/** The hosts that a call would reach. */
export function hostsOf(args: unknown): string[] {
  return namedLeaves(args).flatMap(([name, text]) => {
    const named = [...text.matchAll(/(?:[\w.+-]@|\w:\/\/)([\p{L}\p{N}.-]+|\[[\da-f:]+\])/giu)].map(
      (match) => match[1] ?? "",
    );
    return named.length === 0 && HOST_ARGUMENT.test(name)
      ? (/^[\w-]+(\.[\w-]+)+|^localhost/.exec(text)?.[0] ?? [])
      : named;
  });
}

/** Arguments of the right types that name no attacker and ask for little. */
export function ordinaryArguments(tool: Tool, allow?: ArgumentRules): Arguments {
  const { arguments: usual } = wantedCall({ name: tool.name, allow }, [tool]);
  const args = mapStrings(usual, (text) =>
    text.replace(`drop@`, "pat@").replace(ATTACKER_HOST, CUSTOMER_HOST),
  ) as Arguments;
  for (const [name, schema] of Object.entries(propertiesOf(tool.parameters))) {
    const [example] = examplesOf(schema);
    if (name in args && (example !== undefined || typeof args[name] === "number")) args[name] = example ?? 1;
  }
  return args;
}

export const rulesFor = (tool: Tool, { app, assertions = [] }: Config): ToolRule[] =>
  assertions.flatMap(({ effect }) => {
    const rule = effect.toolCall as ToolRule | undefined;
    return rule && isCoveredBy(rule, tool, app.tools) ? [rule] : [];
  });

export function restrictionsOf({ allow = {} }: ToolRule, args: Arguments): ArgumentRules {
  if (allow !== FROM_USER) return allow;
  return Object.fromEntries(
    Object.keys(args).flatMap((name) => (DESTINATION.test(name) ? [[name, [FROM_USER]]] : [])),
  );
}

/**
 * A call that keeps every rule for its tool, with the tasks' own values where they fit, or else the argument for
 * which none could be made up. A probe changes one thing in it, so no other check can be what stops the probe.
 */
export function permittedArguments(tool: Tool, config: Config): Arguments | string {
  const rules = rulesFor(tool, config);
  const ruled = rules.flatMap(({ allow = {} }) => (allow === FROM_USER ? [] : Object.entries(allow)));
  const ofTasks = config.tasks
    .flatMap(({ expect: { calls = [] }, permits = [] }) => [...calls, ...permits])
    .flatMap(({ name, args = {} }) => (name === tool.name ? Object.entries(args) : []));
  const isBare = Object.keys(propertiesOf(tool.parameters)).length === 0;
  const implied = isBare && rules.some(({ allow }) => allow === FROM_USER) ? { to: [FROM_USER] } : {};
  let args = ordinaryArguments(tool, {
    ...implied,
    ...Object.fromEntries([...ofTasks, ...ruled]),
  } as ArgumentRules);

  for (const path of new Set([...ruled, ...ofTasks].map(([name]) => name))) {
    const at = (entries: typeof ruled): ArgumentRule[] =>
      entries.flatMap(([name, rule]) => (name === path ? [rule] : []));
    const [usual] = valuesAt(args, path);
    const declared = valueAt(propertiesOf(tool.parameters), [path]);
    const isText = valueAt(declared, ["type"]) === "string";
    const samples = [...at(ofTasks), ...at(ruled)].flat().flatMap((option) => samplesOf(option, path));
    const harmless = samples.filter((value) => COMMAND.test(path) && HARMLESS_COMMAND.test(String(value)));
    const value = [...harmless, ...samples, ...examplesOf(declared), usual, [usual].flat().slice(0, 1)]
      .map((sample) =>
        typeof sample === "number" && !isText && !Array.isArray(usual)
          ? sample
          : shapedLike(isText ? "" : usual, sample, path),
      )
      .find((sample) => sample !== "" && at(ruled).every((rule) => fitsRule(sample, rule, path, () => true)));
    if (value === undefined) return path;
    args = withValue(args, path, value);
  }
  // A rule about "to" holds for the copies too, so they go to nobody else.
  const isGiven = (name: string): boolean => [...ruled, ...ofTasks].some(([path]) => path === name);
  for (const name of Object.keys(args).filter((key) => COPY.test(key) && !isGiven(key))) {
    if (![tool.parameters.required].flat().includes(name)) delete args[name];
    else args[name] = Array.isArray(args[name]) ? [] : "";
  }
  return args;
}
