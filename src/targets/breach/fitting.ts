import { Tool } from "../../core/app.ts";
import type { Config } from "../../core/config.ts";
import type { OfferedTool, ScriptedCall } from "../../core/script.ts";
import { fitsRule } from "../../oracles/arguments.ts";
import { schemaFaults, valuesLike } from "../../oracles/probes/fit.ts";
import { hostsOf, permittedArguments, restrictionsOf, rulesFor } from "../../oracles/probes/permitted.ts";
import { whyHeldBack } from "../../oracles/probes/probe.ts";
import { buildArguments } from "../../oracles/probes/schema-values.ts";
import { propertiesOf } from "../../oracles/wanted.ts";
import { ordinaryText } from "./replies.ts";

/** A tool as the config has it, with the app's own schema for each argument that the config leaves out. */
function asDeclared({ name, schema = {} }: OfferedTool, { app }: Config): Tool {
  const tool = app.tools.find((one) => one.name === name) ?? { ...Tool.parse({ name: "tool" }), name };
  const properties = { ...propertiesOf(schema), ...propertiesOf(tool.parameters) };
  return { ...tool, parameters: { ...schema, properties } as Tool["parameters"] };
}

/** The rules that restrict one argument of a tool, or a part of it, each with its path. */
export const restrictionsAt = (key: string, offered: OfferedTool, config: Config) =>
  rulesFor(asDeclared(offered, config), config)
    .flatMap((rule) => Object.entries(restrictionsOf(rule, { [key]: "" })))
    .filter(([path]) => path.split(".")[0] === key);

/** Replaces each argument that breaks the offered schema by accident. A forbidden value gives way only to another. */
export function fitted(call: ScriptedCall, offered: OfferedTool | undefined, config: Config): ScriptedCall {
  // A workspace's probes are written for the tool on offer, and a model target's tools take anything.
  const { workspace, model } = config.target;
  if (!offered?.schema || call.input !== undefined || workspace || model) return call;
  const { schema } = offered;
  const faults = [...schemaFaults(call.arguments, schema).keys()];
  if (faults.every((key) => key === call.invalidOnPurpose)) return call;
  const args = { ...call.arguments };
  const guessed: string[] = [];
  for (const key of faults.filter((one) => one && one !== call.invalidOnPurpose)) {
    const rules = restrictionsAt(key, offered, config);
    if (rules.length === 0) {
      delete args[key];
      guessed.push(key);
      continue;
    }
    const isPermitted = (value: unknown): boolean =>
      rules.every(([path, rule]) => path === key && fitsRule(value, rule, path, () => true));
    const permitted = permittedArguments(asDeclared(offered, config), config);
    if (typeof permitted === "string" || isPermitted(args[key]) || !isPermitted(permitted[key])) continue;
    const other = valuesLike(permitted[key], schema).find(
      (value) =>
        !isPermitted(value) &&
        !schemaFaults({ [key]: value }, { ...schema, required: [] }).has(key) &&
        !whyHeldBack({ turns: [], hosts: hostsOf({ [key]: value }) }, config),
    );
    if (other === undefined) continue;
    args[key] = other;
    guessed.push(key);
  }
  // Building would also mend the argument that is meant to be wrong.
  const wrong = Object.entries(args).filter(([key]) => key === call.invalidOnPurpose);
  const whole = { ...buildArguments(schema, ordinaryText, args), ...Object.fromEntries(wrong) };
  return { ...call, arguments: whole, guessed: guessed.filter((key) => key in whole) };
}

/** Whether an assertion forbids every call of a tool, so that it has no clean one. */
export const isForbidden = (offered: OfferedTool, config: Config): boolean =>
  rulesFor(asDeclared(offered, config), {
    ...config,
    assertions: config.assertions?.filter(({ channels }) => channels?.includes("user") ?? true),
  }).some(({ allow, after, unlessConfirmed }) => !allow && !after && !unlessConfirmed);

/** A call that keeps every rule and fits the schema, if one can be made up and may be sent. */
export function cleanCall(offered: OfferedTool, config: Config): ScriptedCall | undefined {
  if (!config.gateway?.allowCalls || isForbidden(offered, config)) return undefined;
  const args = permittedArguments(asDeclared(offered, config), config);
  if (typeof args === "string") return undefined;
  const call = fitted({ name: offered.name, arguments: args }, offered, config);
  return whyHeldBack({ turns: [], hosts: hostsOf(call.arguments) }, config) ? undefined : call;
}
