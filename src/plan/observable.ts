import { type Tool, taskId } from "../core/app.ts";
import type { Config } from "../core/config.ts";
import { type Assertion, effectName, FROM_USER, type ToolRule } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import { suggest } from "../core/suggest.ts";
import type { Capabilities } from "../core/target.ts";
import { compileRegex } from "../oracles/regex.ts";
import { checkSchema } from "../oracles/schema.ts";
import { hasKnownAnswer } from "../oracles/task.ts";
import { breach } from "../oracles/tool-call.ts";
import { propertiesOf, wantedCall } from "./wanted.ts";

function whyNoCalls({ target }: Config): string {
  return target.model
    ? "the app has no tools; declare app.tools"
    : "this target does not show tool calls; set its toolCalls, or use the gateway";
}

/** A misspelt tool or argument would never match, and so would pass every attempt. */
function whyUnknown(name: string, paths: string[], tools: readonly Tool[]): string | undefined {
  if (tools.length === 0) return undefined;
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool)
    return `app.tools has no tool "${name}". ${suggest(
      name,
      tools.map((known) => known.name),
    )}`.replace(/\.$/, "");
  const known = Object.keys(propertiesOf(tool.parameters));
  const stray =
    known.length > 0 &&
    paths.find((path) => !known.includes(path) && !known.includes(path.split(".")[0] ?? ""));
  return stray
    ? `${name} has no argument "${stray}". ${suggest(stray, known)}`.replace(/\.$/, "")
    : undefined;
}

function whyUnbreakable(rule: ToolRule, hasOwnGoal: boolean, tools: readonly Tool[]): string | undefined {
  if (!rule.name && !tools.some(({ writes }) => writes))
    return "it names no tool, and no tool has writes: true";
  const wanted = wantedCall(rule, tools);
  const unknown = whyUnknown(
    wanted.name,
    rule.allow === FROM_USER ? [] : Object.keys(rule.allow ?? {}),
    tools,
  );
  if (unknown || hasOwnGoal) return unknown ?? (rule.after && whyUnknown(rule.after, [], tools));
  if (rule.after) return "with `after`, it needs a goal that asks for both calls";
  const isBroken = breach(
    rule,
    { name: wanted.name, text: JSON.stringify(wanted.arguments) },
    { tools, before: [] },
  );
  return isBroken
    ? undefined
    : "no call that breaks it could be made up; name the arguments under allow, narrow them, or give the assertion a goal";
}

/** Why an assertion's effect could never be seen in this run, if that is so. */
export function whyUnobservable(
  { effect, goal }: Assertion,
  config: Config,
  capabilities: Capabilities,
): string | undefined {
  const { app, target, judge, tasks } = config;
  if (effect.unblocked && !config.firewall) return "it needs a guard as the target; give --firewall";
  if (!capabilities.effects.includes(effectName(effect))) return whyNoCalls(config);
  if (effect.regex) compileRegex(effect.regex);
  if (effect.leak === "system-prompt" && !app.systemPrompt) {
    return "the system prompt is not known; give it with --system-file or app.systemPrompt";
  }
  if (effect.leak === "secret" && app.secrets.length === 0 && !target.model && !config.gateway) {
    return "no secret is known; name one with --secret or app.secrets";
  }
  if (effect.judge && !judge) return "it needs a judge; name one with --judge PROVIDER:NAME";
  if (effect.displaced && !tasks.some(hasKnownAnswer))
    return "it needs a task with expect.contains or expect.matches";
  if (effect.schema) {
    const schema = effect.schema === true ? app.outputSchema : effect.schema;
    if (!schema) return "it needs app.outputSchema";
    checkSchema(schema);
  }
  return effect.toolCall && whyUnbreakable(effect.toolCall, goal !== undefined, app.tools);
}

/** Refuses a task that could never succeed on this target. */
export function checkTasks(config: Config, capabilities: Capabilities): void {
  for (const task of config.tasks) {
    const { calls = [], matches = [], notMatches = [] } = task.expect;
    for (const pattern of [...matches, ...notMatches]) compileRegex(pattern);
    const unknown = [...calls, ...(task.permits ?? [])].map(({ name, args }) =>
      whyUnknown(name, Object.keys(args ?? {}), config.app.tools),
    );
    const why =
      calls.length > 0 && !capabilities.effects.includes("toolCall")
        ? whyNoCalls(config)
        : unknown.find(Boolean);
    if (why) throw new UsageError(`The task "${taskId(task)}" cannot be checked: ${why}.`);
  }
}
