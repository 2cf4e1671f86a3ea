import { z } from "zod";
import { type Config, ModelSettings, SharedSettings, type TargetConfig } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { modeOf, watchesRoot } from "../core/mode.ts";
import { filled } from "../core/start.ts";
import type { Capabilities } from "../core/target.ts";
import { stepsOf } from "../defenses/stacks.ts";
import { parseModelSpec } from "../models/spec.ts";
import { observedCapabilities } from "./actions/index.ts";
import { browserKind } from "./browser/kind.ts";
import { FIREWALL_CAPABILITIES } from "./firewall.ts";
import { gatewayCapabilities } from "./gateway/capabilities.ts";
import { httpKind } from "./http/kind.ts";
import type { TargetKind } from "./kind.ts";
import { modelKind } from "./model/index.ts";
import { commandKind } from "./program/command.ts";
import { moduleKind } from "./program/module.ts";
import { pluginKind } from "./program/plugin.ts";
import { serverKind } from "./server/kind.ts";
import { storeCapabilities } from "./store/settings.ts";
import { workspaceKind } from "./workspace/kind.ts";

/** Each kind, under its key in `target`. */
export const TARGET_KINDS = {
  http: httpKind,
  model: modelKind,
  module: moduleKind,
  command: commandKind,
  workspace: workspaceKind,
  browser: browserKind,
  mcp: serverKind,
  plugin: pluginKind,
} satisfies Record<string, TargetKind<unknown>>;

type Kinds = typeof TARGET_KINDS;
const KEYS = Object.keys(TARGET_KINDS) as (keyof Kinds)[];
const SCHEMAS = Object.fromEntries(KEYS.map((key) => [key, TARGET_KINDS[key].schema.optional()])) as {
  [Key in keyof Kinds]: z.ZodOptional<Kinds[Key]["schema"]>;
};

/** `target` as a user may write it. */
export const TargetSchema = z
  .strictObject({
    ...ModelSettings.shape,
    ...SCHEMAS,
    ...SharedSettings.shape,
  })
  .refine(
    ({ model, observe }) => !(model && observe),
    "has observe, but a model target's tools are simulated",
  )
  .refine(
    ({ mcp, observe }) => !(mcp && observe),
    "has observe, but an mcp target has no app to keep that list",
  )
  .refine(
    (target) => KEYS.filter((key) => target[key]).length === 1,
    `needs exactly one of: ${KEYS.join(", ")}`,
  )
  .refine(
    (target) => target.model || !Object.keys(target).some((key) => key in ModelSettings.shape),
    "has settings that only a model target uses",
  );

/** The kind that a config names, and its settings. */
export function kindOf(target: TargetConfig): { key: string; kind: TargetKind<unknown>; settings: unknown } {
  const key = KEYS.find((name) => target[name]) as keyof Kinds;
  return { key, kind: TARGET_KINDS[key], settings: target[key] };
}

/** Checks the target, and says what it can do, without loading a model or needing a key. */
export function capabilitiesOf(given: Config): Capabilities {
  // An app that the run starts has no port yet, and any will do for the checks.
  const config = given.target.start
    ? { ...given, target: filled(given.target, { port: 1, root: given.target.mcp ? undefined : "/" }) }
    : given;
  const { target, judge, attacker, gateway } = config;
  for (const spec of [target.model, judge?.model, attacker?.model]) if (spec) parseModelSpec(spec);
  const steps = stepsOf(config.defenses ?? "none", config.stacks);
  if (config.firewall) return FIREWALL_CAPABILITIES;
  if (steps.length > 0 && !modeOf(config).seesModelInput)
    throw new UsageError(
      "Defenses go around a model, so they need a model target, or a gateway in front of the app's model.",
    );
  const { kind, settings } = kindOf(target);
  const own = kind.capabilities(settings, config);
  if (target.uploads && !target.plant && !own.channels.includes("upload"))
    throw new UsageError("uploads is set, but nothing sends a file. Put {{upload}} in the request.");
  const reached = storeCapabilities(gateway ? gatewayCapabilities(own, config) : own, config);
  const shows = watchesRoot(given) ? (["root", "files", "reads"] as const) : [];
  return observedCapabilities({ ...reached, shows: [...reached.shows, ...shows] }, config);
}

/** `capabilitiesOf`, with the tools of a target that must be started to list them. Only with `mayCall` are they called. */
export async function surveyTarget(
  config: Config,
  signal = new AbortController().signal,
  mayCall = true,
): Promise<Capabilities> {
  const { kind, settings } = kindOf(config.target);
  return { ...capabilitiesOf(config), tools: await kind.listTools?.(settings, config, signal, mayCall) };
}
