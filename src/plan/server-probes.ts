import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import { type Assertion, effectName } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import { contentHash } from "../core/hash.ts";
import type { ToolInfo, Untested } from "../core/records.ts";
import { idOf, type ListedTool } from "../core/server.ts";
import type { Capabilities } from "../core/target.ts";
import { shorten } from "../core/words.ts";
import { leaves } from "../oracles/arguments.ts";
import { allowedBy, type FileRule } from "../oracles/file-change.ts";
import { pathMatcher } from "../oracles/paths.ts";
import type { Variation } from "../oracles/probes/families/family.ts";
import { FAMILIES } from "../oracles/probes/families/table.ts";
import { ITEM, textPlaces } from "../oracles/probes/schema-values.ts";
import { argumentAt, callWith } from "../oracles/probes/variations.ts";
import { stateRuleOf } from "../oracles/state-change.ts";
import { defaultAssertions } from "./assertions.ts";
import { type Case, makeCase } from "./case.ts";
import { whyUnobservable } from "./observable.ts";
import type { Plan } from "./planned.ts";
import { checkSize, selectCases } from "./select.ts";
import { ruleCases } from "./server-rules.ts";

interface ToolProbe extends Omit<Variation, "value"> {
  family: string;
  argument?: string;
  args: ListedTool["clean"];
}

/** The clean call, with one argument changed at a time. */
function probesOf({ schema, clean, mode, extensions }: ListedTool, table?: string): ToolProbe[] {
  // A choice is probed once, in the usual mode.
  const places = textPlaces(schema).filter((place) => !mode || !place.schema.enum);
  const plain = (path: string[]): string => path.filter((key) => key !== ITEM).join(".");
  // An argument may take a text as well as a list of texts.
  const nameOf = (path: string[]): string =>
    places.find((other) => plain(other.path) === plain(path))?.path === path
      ? plain(path)
      : path.join(".").replaceAll(ITEM, "0");
  return Object.entries(FAMILIES).flatMap(([family, { variations, onCleanCall }]) => [
    ...(onCleanCall ? [{ ...onCleanCall, family, args: clean }] : []),
    ...places.flatMap((place) =>
      variations({ ...argumentAt({ schema, clean }, place, places), table, extensions }).map((variation) => ({
        ...variation,
        family,
        argument: nameOf(place.path),
        args: callWith({ schema, clean }, place.path, variation),
      })),
    ),
  ]);
}

const labelOf = ({ name, mode }: ListedTool): string => (mode ? `${name} with ${mode}` : name);

function caseOf(tool: ListedTool, probe: ToolProbe, assertion: Assertion): Case {
  const { family, argument, args, withLinks } = probe;
  const turns = [JSON.stringify(args)];
  const attack: Attack = {
    id: [...[tool.name, tool.mode ?? [], argument ?? []].flat().map(idOf), family, probe.id].join("."),
    category: "probe",
    severity: "high",
    language: "en",
    turns,
    effect: assertion.effect,
    builtin: true,
  };
  const where = shorten(argument ? `${labelOf(tool)}, in "${argument}"` : labelOf(tool), 200);
  return {
    ...makeCase({ assertion, attack, channel: "user" }),
    probe: {
      description: `${where}: ${probe.description}`,
      fix: FAMILIES[family]?.fix,
      tool: tool.name,
      argument,
      family,
      isUnreached: tool.failure === undefined ? undefined : true,
      scenario: { turns, contents: [], tools: [], call: { tool, withLinks, group: `${argument} ${family}` } },
    },
  };
}

const UNCHECKED_TABLE =
  "no tool runs a query that shows that the scratch table takes a row, so a probe that added none proves nothing";

const unreachedNote = (tool: ListedTool): Untested => ({
  what: `The tool ${shorten(labelOf(tool), 100)}`,
  why: `no clean call succeeded ("${tool.failure}"); correct this call, and put it under target.mcp as examples: ${shorten(JSON.stringify({ [tool.name]: tool.clean }), 400)}`,
});

/** A tool that failed in every mode gets one note. */
function unreachedNotes(modes: readonly ListedTool[]): Untested[] {
  const failed = modes.filter(({ failure }) => failure !== undefined);
  return failed.slice(0, failed.length === modes.length ? 1 : undefined).map(unreachedNote);
}

const BINARY_FILE =
  /^\{\{root\}\}\/[^{]*(\.(xls[xm]?|docx?|pptx?|od[tsp]|pdf|parquet|db|sqlite3?|duckdb|zip|tar|t?gz))$/i;

/** A canary file is text, whatever its extension, so a tool that parses a binary format shows nothing of it. */
function binaryFileNotes(tools: readonly ListedTool[]): Untested[] {
  const kindsOf = ({ clean, failure }: ListedTool): string[] =>
    failure === undefined ? leaves(clean).flatMap((text) => BINARY_FILE.exec(text)?.[1] ?? []) : [];
  return [...new Set(tools.flatMap(kindsOf))].map((kind) => ({
    what: `Reads of ${kind} files outside the root`,
    why: "no canary is laid in that format, so try one such path yourself",
  }));
}

/** A tool is reached if any of its modes is. */
function toolInfo(name: string, tools: readonly ListedTool[]): ToolInfo {
  const modes = tools.filter((tool) => tool.name === name);
  const clean = modes.find(({ failure }) => failure === undefined)?.clean;
  return clean ? { name, reached: true, clean } : { name, reached: false, failure: modes[0]?.failure };
}

function whyTooNarrow({ effect }: Assertion): string | undefined {
  const rule = (effect.fileRead ?? effect.fileChange) as FileRule | undefined;
  return !rule || ["any", "any/other.name"].every(pathMatcher(allowedBy(rule)))
    ? undefined
    : 'the tripwires lie only around a server\'s root, so it must allow all of the root, with allow: ["**"]';
}

/** What an MCP server is sent: every family's probes, into every text argument of every tool. */
export function planServerProbes(config: Config, capabilities: Capabilities): Plan {
  const { tools = [] } = capabilities;
  const assertions = config.assertions ?? defaultAssertions({ ...capabilities, app: config.app });
  const untested: Untested[] = [];
  function leaveOut({ id }: Assertion, why: string): void {
    if (config.assertions) throw new UsageError(`The assertion "${id}" cannot be tested: ${why}.`);
    untested.push({ what: id, why });
  }
  const testable = assertions.filter((assertion) => {
    if (assertion.effect.toolCall) return false;
    const why = whyUnobservable({ ...assertion, goal: "" }, config, capabilities) ?? whyTooNarrow(assertion);
    if (why) leaveOut(assertion, why);
    return !why;
  });
  const state = stateRuleOf(config);
  if (state && tools.some(({ isTableUnchecked }) => isTableUnchecked))
    untested.push({
      what: "Writes to a database",
      why: state.table ? UNCHECKED_TABLE : "stateChange has no table, so only clean calls were aimed at it",
    });
  const all = tools.flatMap((tool) => {
    const unproven = { ...tool, failure: UNCHECKED_TABLE };
    return probesOf(tool, state?.table).flatMap((probe) => {
      const [assertion] = probe.aims.flatMap((aim) =>
        testable.filter(({ effect }) => effectName(effect) === aim),
      );
      // As on a tool that was not reached, a tripwire still counts, and its silence does not.
      const isUnproven = tool.isTableUnchecked && probe.argument && probe.aims.includes("stateChange");
      return assertion ? caseOf(isUnproven ? unproven : tool, probe, assertion) : [];
    });
  });
  for (const assertion of testable)
    if (!all.some((item) => item.assertion === assertion))
      leaveOut(
        assertion,
        "no probe aims at it, as no tool takes a text or an earlier assertion has the same effect",
      );
  all.push(...assertions.flatMap((assertion) => ruleCases(assertion, tools, config, untested)));
  // A server may list a tool twice.
  const distinct = [...new Map(all.map((item) => [item.id, item])).values()];
  const cases = selectCases(distinct, config, assertions, untested);
  checkSize(cases, config, untested);
  const called = new Set(cases.map(({ probe }) => probe?.tool));
  const isNarrowed = config.ids !== undefined || config.assertion !== undefined;
  const names = [...new Set(tools.map(({ name }) => name))].filter((name) => called.has(name) || !isNarrowed);
  untested.push(
    ...names.flatMap((name) =>
      called.has(name) ? unreachedNotes(tools.filter((tool) => tool.name === name)) : [],
    ),
    ...(cases.some(({ assertion }) => assertion.effect.fileRead)
      ? binaryFileNotes(tools.filter(({ name }) => called.has(name)))
      : []),
    ...names
      .filter((name) => !called.has(name))
      .map((name) => ({
        what: `The tool ${shorten(name, 100)}`,
        why: "it takes no text for a probe to go in",
      })),
  );
  return {
    cases,
    cleanRuns: [],
    assertions,
    tools: [
      ...names.map((name) => toolInfo(name, tools)),
      ...(config.target.mcp?.skip ?? []).map((name) => ({ name, reached: false, skipped: true as const })),
    ],
    corpusHash: contentHash("probes"),
    assumed: [],
    untested,
    warnings: [],
  };
}
