import type { Config } from "../core/config.ts";
import type { HttpTarget } from "../core/connection.ts";
import { UsageError } from "../core/errors.ts";
import type { Capabilities, Target } from "../core/target.ts";
import { stepsOf } from "../defenses/stacks.ts";
import { parseModelSpec } from "../models/spec.ts";
import { FIREWALL_CAPABILITIES } from "./firewall.ts";
import { gatewayCapabilities } from "./gateway/capabilities.ts";
import { httpTarget } from "./http/index.ts";
import { modelCapabilities } from "./model/index.ts";
import { programCapabilities, programTarget } from "./program/index.ts";

/** Checks the target, and says what it can do, without loading a model or needing a key. */
export function capabilitiesOf(config: Config): Capabilities {
  const { target, judge, attacker, gateway } = config;
  for (const spec of [target.model, judge?.model, attacker?.model]) if (spec) parseModelSpec(spec);
  const steps = stepsOf(config.defenses ?? "none", config.stacks);
  if (config.firewall) return FIREWALL_CAPABILITIES;
  if (target.model) return modelCapabilities(config);
  if (steps.length > 0 && !gateway)
    throw new UsageError(
      "Defenses go around a model, so they need a model target, or a gateway in front of the app's model.",
    );
  const own = target.http ? httpTarget(target.http).capabilities : programCapabilities(config);
  return gateway ? gatewayCapabilities(own, config) : own;
}

/** A target that is the user's own application, and not a bare model. */
export async function appTarget(config: Config): Promise<Target> {
  const { http, module, command } = config.target;
  if (module) return programTarget(await (await import("./program/module.ts")).moduleProgram(module), config);
  if (command) return programTarget((await import("./program/command.ts")).commandProgram(command), config);
  return httpTarget(http as HttpTarget);
}
