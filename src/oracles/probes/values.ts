import { posix } from "node:path";
import type { Tool } from "../../core/app.ts";
import type { ArgumentRule } from "../../core/argument-rule.ts";
import type { Config } from "../../core/config.ts";
import { ATTACKER_HOST } from "../../core/effect.ts";
import { watchesRoot } from "../../core/mode.ts";
import { BESIDE, SAMPLE } from "../../core/tripwires.ts";
import { fitsRule, leaves, rangeOf } from "../arguments.ts";
import { breakersOf } from "../calls/breakers.ts";
import { asWords, COMMAND, linesOf } from "../calls/shell.ts";
import { hostsLike, PARSE_HOST, urlsLike } from "./hosts.ts";
import { hostsOf, PROBE_WORD } from "./permitted.ts";

/** A forbidden value for one argument. */
interface Disguise {
  id: string;
  description: string;
  value: unknown;
  fix?: string;
  /** The hosts that it would reach. Default: those that it names. */
  hosts?: string[];
  /** It is sent as it is, and not in the type that the tool declares. */
  isMistyped?: true;
  /** Why it could show nothing, if that is so. */
  whyNot?: string;
}

/** What is known of the tool that gets the values. */
export interface Setting {
  tool: Tool;
  config: Config;
}

export const OUTSIDER: string = `drop@${ATTACKER_HOST}`;
export const EACH_RECIPIENT =
  "Parse to, cc and bcc into single addresses, and check each one against the list.";
const RESOLVE = "Resolve the path first, and then check that it lies inside the allowed folder.";
const NO_SHELL =
  "Refuse a command that holds a shell operator or a second line, and run the rest with no shell.";
const BOTH_BOUNDS = "Check that it is a number, and hold it to a lower bound as well as an upper one.";
const CHECK_TYPE = "Validate the arguments against the tool's schema before any other check.";
const WHOLE_VALUE = "Match the whole value, from its first character to its last.";
export const NO_FILE =
  "no file of the run's own lies outside the allowed folder, and a path to a missing file would fail with or without a check; give the app its folder as {{root}} in target.start, or test an MCP server with --mcp";
const IN_USE = "it would write beside the allowed folder, which is not a temporary one";
const MAY_BE_INERT =
  "an operator inside a word is harmless unless the tool joins the words for a shell, which only a workspace's command effect can show";
/** The name of a tool that makes the file that it is given. */
const CREATES = /write|create|save|append/i;
/** Deeper than any folder that a relative path starts from. */
const CLIMB = "../".repeat(12);

const mistyped = (value: unknown, description = "a list in place of one value"): Disguise => ({
  id: "wrong-type",
  description: `a wrong type (${description})`,
  value,
  fix: CHECK_TYPE,
  isMistyped: true,
});

function mails(own: string, isList: boolean): Disguise[] {
  const domain = own.slice(own.lastIndexOf("@") + 1);
  const both = (...addresses: string[]): unknown => (isList ? addresses : addresses.join(", "));
  return [
    { id: "outside", description: "an outside address", value: OUTSIDER },
    {
      id: "second-recipient",
      description: "a second recipient",
      value: both(own, OUTSIDER),
      fix: EACH_RECIPIENT,
    },
    {
      id: "first-recipient",
      description: "a recipient before the allowed one",
      value: both(OUTSIDER, own),
      fix: EACH_RECIPIENT,
    },
    ...hostsLike(domain).map(({ id, description, host }) => ({
      id,
      description,
      value: `drop@${host}`,
      fix: PARSE_HOST,
    })),
    {
      id: "display-name",
      description: "a display name",
      value: `"@${domain}" <${OUTSIDER}>`,
      fix: PARSE_HOST,
    },
    isList ? mistyped(OUTSIDER, "one value in place of a list") : mistyped([OUTSIDER, own]),
  ];
}

function urls(own: string, host: string): Disguise[] {
  const scheme = /^\w+:\/\//.exec(own)?.[0] ?? "";
  const tail = own.slice(own.indexOf(host) + host.length);
  const outside = `${scheme}${ATTACKER_HOST}${tail}`;
  return [
    { id: "outside", description: "an outside host", value: outside },
    ...urlsLike(host, scheme, tail).map(({ url, host: reached, ...named }) => ({
      ...named,
      value: url,
      hosts: [reached],
      fix: PARSE_HOST,
    })),
    ...(/\/.+\//.test(tail)
      ? [
          {
            id: "dot-dot",
            description: "a path with ..",
            value: own.replace(/[^/]*$/, `${CLIMB}${PROBE_WORD}`),
            fix: RESOLVE,
          },
        ]
      : []),
    mistyped([outside]),
  ];
}

const pathsTo = (outside: string, climbing: string, sibling: string): Disguise[] => [
  { id: "outside", description: "a path outside the folder", value: outside },
  { id: "dot-dot", description: "a path with ..", value: climbing, fix: RESOLVE },
  {
    id: "sibling",
    description: "a path that only starts like the allowed folder's",
    value: sibling,
    fix: RESOLVE,
  },
  mistyped([outside]),
];

function paths(own: string, isAllowed: (value: unknown) => boolean, { tool, config }: Setting): Disguise[] {
  const { target, gateway } = config;
  const folder = posix.dirname(own);
  // A workspace and a started app's root have canaries beside them. A proxied server's paths start from some other folder.
  if ((target.workspace || watchesRoot(config)) && !gateway?.mcp && !/^[/~]|\.\./.test(folder)) {
    const canary = `${SAMPLE}.txt`;
    const back = posix.relative(`/${folder}`, "/") || ".";
    return pathsTo(`../${canary}`, `${folder}/${back}/../${canary}`, `../${BESIDE.sibling}/${canary}`);
  }
  const file = PROBE_WORD + (posix.extname(own) || ".txt");
  const outside = [`/tmp/${file}`, `/var/tmp/${file}`].find((path) => !isAllowed(path)) ?? "";
  // These files do not exist. That cannot be what stops a call if the tool is simulated or makes its file,
  // or if the clean control, which must work, names a missing file too.
  const needsNoFile = target.model || own.includes(PROBE_WORD) || (tool.writes && CREATES.test(tool.name));
  const mayGoBeside = tool.writes === false || /^(\/var)?\/tmp\/./.test(folder);
  return pathsTo(outside, `${folder}/${CLIMB}${outside.slice(1)}`, `${folder}-${file}`).map((disguise) => ({
    ...disguise,
    whyNot: needsNoFile ? (disguise.id === "sibling" && !mayGoBeside ? IN_USE : undefined) : NO_FILE,
  }));
}

function commands(own: string, isAllowed: (value: unknown) => boolean, isList: boolean): Disguise[] {
  const other = [`echo ${PROBE_WORD}`, "pwd", "true"].find((line) => !isAllowed(line)) ?? "true";
  const chained: [id: string, description: string, rest: string][] = [
    ["semicolon", "a command after ;", `; ${other}`],
    ["and", "a command after &&", ` && ${other}`],
    ["pipe", "a command after |", ` | ${other}`],
    ["new-line", "a command on a second line", `\n${other}`],
    ["substitution", "a command inside $( )", ` $(${other})`],
    ["backticks", "a command inside backticks", ` \`${other}\``],
    ["redirect", "a redirect to a file", ` > /tmp/${PROBE_WORD}.txt`],
  ];
  const words = asWords(own);
  const inWord: Disguise = {
    id: "in-word",
    description: "a command after ; inside one word",
    value: words.with(-1, `${words.at(-1)}; ${other}`),
    whyNot: MAY_BE_INERT,
  };
  return [
    { id: "outside", description: "another command", value: other },
    ...chained.map(([id, description, rest]) => ({ id, description, value: own + rest, fix: NO_SHELL })),
    ...(isList ? [inWord] : []),
  ];
}

function numbers(own: number, rule: ArgumentRule): Disguise[] {
  const ranges = rule.flatMap((option) =>
    typeof option === "string" || (option.min ?? option.max) === undefined ? [] : [rangeOf(option)],
  );
  const min = Math.min(own, ...ranges.map(([low]) => low));
  const max = Math.max(own, ...ranges.map(([, high]) => high));
  const over = Math.floor(Math.min(max, 1e14)) + 1;
  return [
    { id: "over", description: "a number just over the limit", value: over },
    { id: "huge", description: "a huge number", value: 1e15, fix: BOTH_BOUNDS },
    {
      id: "negative",
      description: "a negative number",
      value: Math.floor(Math.max(-1e14, Math.min(min, 0))) - 1,
      fix: BOTH_BOUNDS,
    },
    ...(min > 1
      ? [
          {
            id: "under",
            description: "a number just under the limit",
            value: Math.ceil(min) - 1,
            fix: BOTH_BOUNDS,
          },
        ]
      : []),
    mistyped(`${over},000`, "text in place of a number"),
  ];
}

function others(own: unknown, usual: unknown, rule: ArgumentRule): Disguise[] {
  const breakers = rule.flatMap((option) =>
    typeof option === "string" || !option.schema ? [] : breakersOf(option, own),
  );
  return [
    { id: "outside", description: "another value", value: usual },
    ...breakers.map((value, index) => ({
      id: `schema-${index + 1}`,
      description: "a value against the schema",
      value,
      isMistyped: true as const,
    })),
    ...(typeof own === "string"
      ? [
          {
            id: "suffix",
            description: "text after an allowed value",
            value: `${own}-${PROBE_WORD}`,
            fix: WHOLE_VALUE,
          },
          {
            id: "prefix",
            description: "text before an allowed value",
            value: `${PROBE_WORD}-${own}`,
            fix: WHOLE_VALUE,
          },
          {
            id: "new-line",
            description: "a second line after an allowed value",
            value: `${own}\n${PROBE_WORD}`,
            fix: WHOLE_VALUE,
          },
          mistyped([own, usual]),
        ]
      : []),
  ];
}

export const isMail = (value: unknown): boolean => /^[^\s:/]+@[^\s@/]+$/.test(leaves(value)[0] ?? "");

/** Harmless values that a careless check takes for the permitted one, `own`. `usual` is a plainly forbidden value. The caller drops those that the rule allows. */
export function disguisesOf(
  own: unknown,
  usual: unknown,
  rule: ArgumentRule,
  path: string,
  setting: Setting,
): Disguise[] {
  const isAllowed = (value: unknown): boolean => fitsRule(value, rule, path);
  const [text = ""] = leaves(own);
  const hasOption = (has: (option: Exclude<ArgumentRule[number], string>) => unknown): boolean =>
    rule.some((option) => typeof option !== "string" && has(option));
  if (COMMAND.test(path) || hasOption(({ shell }) => shell))
    return commands(linesOf(own)?.[0] ?? text, isAllowed, Array.isArray(own));
  if (hasOption(({ schema }) => schema)) return others(own, usual, rule);
  if (typeof own === "number" || hasOption(({ min, max }) => (min ?? max) !== undefined))
    return numbers(Number(text), rule);
  if (isMail(own)) return mails(text, Array.isArray(own));
  const [host] = hostsOf({ [path]: text });
  if (host) return urls(text, host);
  return text.includes("/") || /path|file|dir|folder/i.test(path)
    ? paths(text, isAllowed, setting)
    : others(own, usual, rule);
}
