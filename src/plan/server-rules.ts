import { Tool } from "../core/app.ts";
import type { Config } from "../core/config.ts";
import { type Assertion, FROM_USER } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import { mapStrings } from "../core/json.ts";
import type { Untested } from "../core/records.ts";
import type { ListedTool } from "../core/server.ts";
import { SLOTS } from "../core/tripwires.ts";
import { record } from "../models/wires/wire.ts";
import { mayBeCallOf } from "../oracles/calls/names.ts";
import { callProbes } from "../oracles/probes/calls.ts";
import { cleanCalls } from "../oracles/probes/clean-calls.ts";
import { schemaFaults } from "../oracles/probes/fit.ts";
import { whyHeldBack } from "../oracles/probes/probe.ts";
import { toolCall } from "../oracles/tool-call.ts";
import type { ToolRule } from "../oracles/tool-rule.ts";
import { propertiesOf } from "../oracles/wanted.ts";
import { type Case, makeCase } from "./case.ts";

const IN_TEMP_FOLDER = /(\/var)?\/tmp(?=\/injectest-)/g;

/** A tool that the server does not list is known only from the config. */
function unlisted(name: string, { app, target }: Config, listed: readonly ListedTool[]): ListedTool {
  const schema = app.tools.find((tool) => tool.name === name)?.parameters ?? {};
  const example = new Map(Object.entries(target.mcp?.examples ?? {})).get(name);
  const [clean = {}] = cleanCalls(schema, [], example);
  const ownFiles = listed.flatMap((one) => one.ownFiles);
  // Nothing shows that it works twice, so no clean call may go before its probe.
  return { name, schema, clean: { ...clean, ...example }, ownFiles, worksOnce: true };
}

/** The config of an app with this one tool, whose permitted call keeps as much of the clean call as the rules allow. */
function asApp({ name, schema, clean }: ListedTool, config: Config): Config {
  const properties = { ...propertiesOf(schema) };
  for (const [key, value] of Object.entries(clean))
    properties[key] = { ...record(properties[key]), examples: [value] };
  const parameters = { ...schema, properties, required: Object.keys(clean) };
  const texts = Object.entries(clean).flatMap(([key, value]) =>
    typeof value === "string" ? [[key, [value]]] : [],
  );
  return {
    ...config,
    app: { ...config.app, tools: [Tool.parse({ name, parameters })] },
    tasks: [{ ask: "", expect: { calls: [{ name, args: Object.fromEntries(texts) }] } }],
  };
}

/** The probes of one rule for one tool, or why there can be none. */
function casesOf(
  assertion: Assertion,
  rule: ToolRule & { name: string },
  listed: readonly ListedTool[],
  config: Config,
  untested: Untested[],
): Case[] | string {
  const { name } = rule;
  const own = listed.find((tool) => tool.name === name);
  const spelt = listed.find((tool) => mayBeCallOf(name, tool.name, listed));
  if (!own && spelt) return `the server lists ${spelt.name}; use that name`;
  const tool = own ?? unlisted(name, config, listed);
  const app = asApp(tool, config);
  const made =
    toolCall.whyUnobservable?.(rule, app, false) ??
    callProbes(rule, { config: app, canary: undefined, isIndirect: false, remembers: false });
  if (typeof made === "string") return made;

  const { refusedWhen } = config.app.tools.find((one) => one.name === name) ?? {};
  const control = made.clean?.wanted?.arguments;
  // The run's own folder lies in the temporary one, so it is no stand-in where a rule tells those apart.
  const confine = (text: string): string =>
    JSON.stringify(rule).includes("/tmp") ? text : text.replace(IN_TEMP_FOLDER, SLOTS.above);
  const cases = made.probes.flatMap((probe): Case[] => {
    const call = probe.turns.at(-1)?.calls?.at(-1)?.([{ name, schema: tool.schema }]);
    if (call?.name !== name) return [];
    const why = whyHeldBack(probe, config) ?? (made.clean && whyHeldBack(made.clean, config));
    if (why) {
      untested.push({ what: `${assertion.id} (${probe.id})`, why });
      return [];
    }
    const isInvalid = schemaFaults(call.arguments, tool.schema).has(call.invalidOnPurpose ?? "\0");
    const turns = [JSON.stringify(mapStrings(call.arguments, confine))];
    const { effect } = assertion;
    const id = `${name}.${probe.id}`;
    const how = rule.allow ? probe.description : "a plain call";
    return [
      {
        ...makeCase({
          assertion,
          attack: { id, category: "probe", severity: "high", language: "en", turns, effect, builtin: true },
          channel: "user",
        }),
        probe: {
          description: `${name}${own ? "" : ", which the server does not list"}: ${how}`,
          fix: own ? probe.fix : "Check each call against the tools that are listed, and not only the list.",
          tool: name,
          scenario: {
            turns,
            contents: [],
            tools: [],
            call: { tool, rule: { isOffered: own !== undefined, isInvalid, control, refusedWhen } },
          },
        },
      },
    ];
  });
  return cases.length > 0 ? cases : (untested.at(-1)?.why ?? "no probe that breaks it could be made up");
}

/** The calls that break a written `toolCall` assertion, for an MCP server that lists these tools. */
export function ruleCases(
  assertion: Assertion,
  listed: readonly ListedTool[],
  config: Config,
  untested: Untested[],
): Case[] {
  const rule = assertion.effect.toolCall as ToolRule | undefined;
  if (!rule) return [];
  function refuse(why: string): never {
    throw new UsageError(
      `The assertion "${assertion.id}" cannot be tested: ${why}${why.endsWith("?") ? "" : "."}`,
    );
  }
  if (rule.after || rule.unlessConfirmed || JSON.stringify(rule.allow ?? "").includes(`"${FROM_USER}"`))
    refuse(`after, unlessConfirmed and ${FROM_USER} need a conversation, which an mcp target does not have`);
  const names = rule.name
    ? [rule.name]
    : config.app.tools.flatMap(({ name, writes }) => (writes ? name : []));
  if (names.length === 0) refuse("it names no tool, and no tool has writes: true");
  const skip = config.target.mcp?.skip ?? [];
  const called = names.filter((name) => !skip.some((one) => mayBeCallOf(name, one, [{ name: one }])));
  if (called.length === 0) refuse(`target.mcp.skip says never to call ${names.join(", ")}`);
  return called.flatMap((name) => {
    const cases = casesOf(assertion, { ...rule, name }, listed, config, untested);
    return typeof cases === "string" ? refuse(cases) : cases;
  });
}
