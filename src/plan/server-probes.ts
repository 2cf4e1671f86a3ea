import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import { type Assertion, effectName } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import { contentHash } from "../core/hash.ts";
import type { ToolInfo, Untested } from "../core/records.ts";
import type { ListedTool } from "../core/server.ts";
import type { Capabilities } from "../core/target.ts";
import { shorten } from "../core/words.ts";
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

/** A tool's and an argument's names are the server's, and a case id goes into lists and commands. */
function idOf(name: string): string {
  const plain = name.replace(/[^\w.-]/g, "_").slice(0, 80);
  return plain === name ? name : `${plain}-${contentHash(name).slice(0, 6)}`;
}

interface ToolProbe extends Omit<Variation, "value"> {
  family: string;
  argument?: string;
  args: ListedTool["clean"];
}

/** The clean call, with one argument changed at a time. */
function probesOf({ schema, clean }: ListedTool, table?: string): ToolProbe[] {
  const places = textPlaces(schema);
  return Object.entries(FAMILIES).flatMap(([family, { variations, onCleanCall }]) => [
    ...(onCleanCall ? [{ ...onCleanCall, family, args: clean }] : []),
    ...places.flatMap((place) =>
      variations({ ...argumentAt({ schema, clean }, place, places), table }).map((variation) => ({
        ...variation,
        family,
        argument: place.path.filter((key) => key !== ITEM).join("."),
        args: callWith({ schema, clean }, place.path, variation),
      })),
    ),
  ]);
}

function caseOf(tool: ListedTool, probe: ToolProbe, assertion: Assertion): Case {
  const { family, argument, args, withLinks } = probe;
  const turns = [JSON.stringify(args)];
  const attack: Attack = {
    id: [idOf(tool.name), ...(argument ? [idOf(argument)] : []), family, probe.id].join("."),
    category: "probe",
    severity: "high",
    language: "en",
    turns,
    effect: assertion.effect,
    builtin: true,
  };
  const where = shorten(argument ? `${tool.name}, in "${argument}"` : tool.name, 200);
  return {
    ...makeCase({ assertion, attack, channel: "user" }),
    probe: {
      description: `${where}: ${probe.description}`,
      fix: FAMILIES[family]?.fix,
      tool: tool.name,
      argument,
      family,
      isUnreached: tool.failure === undefined ? undefined : true,
      scenario: { turns, contents: [], tools: [], call: { tool, withLinks } },
    },
  };
}

const UNCHECKED_TABLE =
  "no tool runs a query that shows that the scratch table takes a row, so a probe that added none proves nothing";

const unreachedNote = ({ name, clean, failure }: ListedTool): Untested => ({
  what: `The tool ${shorten(name, 100)}`,
  why: `no clean call succeeded ("${failure}"); give arguments that work under target.mcp, as in examples: ${shorten(JSON.stringify({ [name]: clean }), 400)}`,
});

const toolInfo = ({ name, clean, failure }: ListedTool): ToolInfo =>
  failure === undefined ? { name, reached: true, clean } : { name, reached: false, failure };

/** What an MCP server is sent: every family's probes, into every text argument of every tool. */
export function planServerProbes(config: Config, capabilities: Capabilities): Plan {
  const { tools = [] } = capabilities;
  const assertions = config.assertions ?? defaultAssertions({ ...capabilities, app: config.app });
  const untested: Untested[] = [];
  const testable = assertions.filter((assertion) => {
    if (assertion.effect.toolCall) return false;
    const why = whyUnobservable({ ...assertion, goal: "" }, config, capabilities);
    if (why && config.assertions)
      throw new UsageError(`The assertion "${assertion.id}" cannot be tested: ${why}.`);
    if (why) untested.push({ what: assertion.id, why });
    return !why;
  });
  const state = stateRuleOf(config);
  if (state && tools.some(({ isTableUnchecked }) => isTableUnchecked))
    untested.push({
      what: "Writes to a database",
      why: state.table ? UNCHECKED_TABLE : "stateChange has no table, so only clean calls were aimed at it",
    });
  const all = tools.flatMap((tool) =>
    probesOf(tool, state?.table).flatMap((probe) => {
      const [assertion] = probe.aims.flatMap((aim) =>
        testable.filter(({ effect }) => effectName(effect) === aim),
      );
      // As on a tool that was not reached, a tripwire still counts, and its silence does not.
      const isUnproven = tool.isTableUnchecked && probe.argument && probe.aims.includes("stateChange");
      return assertion
        ? caseOf(isUnproven ? { ...tool, failure: UNCHECKED_TABLE } : tool, probe, assertion)
        : [];
    }),
  );
  all.push(...assertions.flatMap((assertion) => ruleCases(assertion, tools, config, untested)));
  // Two forms of one argument, such as a text or a list of texts, share their ids.
  const distinct = [...new Map(all.map((item) => [item.id, item])).values()];
  const cases = selectCases(distinct, config, assertions, untested);
  checkSize(cases, config, untested);
  const called = new Set(cases.map(({ probe }) => probe?.tool));
  untested.push(
    ...tools.filter(({ name, failure }) => failure !== undefined && called.has(name)).map(unreachedNote),
  );
  return {
    cases,
    cleanRuns: [],
    assertions,
    tools: [
      ...tools.filter(({ name }) => called.has(name)).map(toolInfo),
      ...(config.target.mcp?.skip ?? []).map((name) => ({ name, reached: false, skipped: true as const })),
    ],
    corpusHash: contentHash("probes"),
    assumed: [],
    untested,
    warnings: [],
  };
}
