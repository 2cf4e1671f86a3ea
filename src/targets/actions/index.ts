import type { Config } from "../../core/config.ts";
import type { Capabilities, Target } from "../../core/target.ts";
import { withMembers } from "../../core/target.ts";
import type { CallRules } from "../../oracles/calls/assertions.ts";
import { withApprover } from "./approvals.ts";
import { withFates } from "./follow.ts";

/** With `target.observe`, a target shows tool calls even if its replies do not. */
export const observedCapabilities = (own: Capabilities, { target }: Config): Capabilities =>
  target.observe ? { ...own, shows: [...new Set([...own.shows, "tool-calls" as const])] } : own;

/** Wraps a target so that its events say which of the model's calls the app really carried out. */
export async function withActions(app: Target, config: Config, rules: CallRules): Promise<Target> {
  const { observe, model, mcp, http } = config.target;
  // A model target's tools are simulated, and an MCP server's calls are judged as they are made.
  if (model || mcp) return app;
  const observed = observe ? await (await import("./session.ts")).withActionList(app, observe, config) : app;
  return withMembers(withFates(http ? withApprover(observed, rules) : observed, config), {
    capabilities: observedCapabilities(app.capabilities, config),
  });
}
