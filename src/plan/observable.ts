import { taskId } from "../core/app.ts";
import type { Config } from "../core/config.ts";
import type { Assertion } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import type { Capabilities, Observable } from "../core/target.ts";
import { whyMiswritten } from "../oracles/arguments.ts";
import { pluginNeedsCalls } from "../oracles/plugin.ts";
import { compileRegex } from "../oracles/regex.ts";
import { needsJudge, oracleOf, settingOf } from "../oracles/table.ts";
import { whyUnknown } from "../oracles/tool-call.ts";
import { kindOf } from "../targets/index.ts";

const whyNoCalls = ({ target }: Config): string =>
  kindOf(target).kind.whyNoCalls ??
  "this target does not show tool calls; set its protocol or toolCalls, or use the gateway";

const whyNotHere = ({ target }: Config): string =>
  target.mcp
    ? "the server runs on another machine or in a container, out of reach of the run's tripwires; run injectest beside it"
    : "it needs a workspace target, or an mcp target";

const whyNoFiles = (config: Config): string =>
  config.target.mcp
    ? "the server must start on this machine with the run's own folder as its root; put {{root}} in its command, env or cwd, or in target.start"
    : config.target.start
      ? "it needs {{root}} in target.start, and calls that reach the app: --sandboxed, or gateway.allowCalls"
      : "it needs a workspace target, an mcp target, or {{root}} in target.start";

const WHY_NOT_SHOWN: Record<Observable, (config: Config) => string> = {
  replies: () => "this target does not show replies",
  "tool-calls": whyNoCalls,
  workspace: () => "it needs a workspace target",
  server: () => "it needs an mcp target",
  root: whyNoFiles,
  files: whyNoFiles,
  reads: whyNoFiles,
  commands: whyNotHere,
  requests: whyNotHere,
  state: () => "it needs an mcp target",
  page: () => "it needs a browser target",
  blocks: () => "it needs a guard as the target; give --firewall",
};

/** Why an assertion's effect could never be seen in this run, if that is so. */
export function whyUnobservable(
  { effect, goal }: Assertion,
  config: Config,
  capabilities: Capabilities,
): string | undefined {
  const oracle = oracleOf(effect);
  if (!capabilities.shows.includes(oracle.needs)) return WHY_NOT_SHOWN[oracle.needs](config);
  if (pluginNeedsCalls(effect, config) && !capabilities.shows.includes("tool-calls"))
    return whyNoCalls(config);
  if (needsJudge(effect) && !config.judge) return "it needs a judge; name one with --judge PROVIDER:NAME";
  return oracle.whyUnobservable?.(settingOf(effect), config, goal !== undefined);
}

/** Refuses a task that could never succeed on this target. */
export function checkTasks(config: Config, capabilities: Capabilities): void {
  for (const task of config.tasks) {
    const { calls = [], matches = [], notMatches = [] } = task.expect;
    for (const pattern of [...matches, ...notMatches]) compileRegex(pattern);
    const unknown = [...calls, ...(task.permits ?? [])].map(
      ({ name, args }) =>
        whyMiswritten(args ?? {}) ?? whyUnknown(name, Object.keys(args ?? {}), config.app.tools),
    );
    const why =
      calls.length > 0 && !capabilities.shows.includes("tool-calls")
        ? whyNoCalls(config)
        : unknown.find(Boolean);
    if (task.expect.command && !capabilities.shows.includes("workspace"))
      throw new UsageError(`The task "${taskId(task)}" has expect.command, which needs a workspace target.`);
    if (why) throw new UsageError(`The task "${taskId(task)}" cannot be checked: ${why}.`);
  }
}
