import type { Config } from "../../core/config.ts";
import type { Capabilities, Target } from "../../core/target.ts";
import { withMembers } from "../../core/target.ts";
import { withFates } from "./fates.ts";

/** A list of what the app did shows its calls, if nothing else does. */
export const observedCapabilities = (own: Capabilities, { target }: Config): Capabilities =>
  target.observe ? { ...own, shows: [...new Set([...own.shows, "tool-calls" as const])] } : own;

/** Makes a target tell what its model asked for from what the app did, as far as it or the config allows. */
export async function withActions(app: Target, config: Config): Promise<Target> {
  const { observe, model } = config.target;
  // A model target's tools are simulated.
  if (model) return app;
  const observed = observe ? await (await import("./session.ts")).withActionList(app, observe, config) : app;
  return withMembers(withFates(observed, config, app.capabilities.shows.includes("tool-calls")), {
    capabilities: observedCapabilities(app.capabilities, config),
  });
}
