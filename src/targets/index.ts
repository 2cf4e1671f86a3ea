import type { Config } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import type { Capabilities } from "../core/target.ts";
import { stepsOf } from "../defenses/stacks.ts";
import { parseModelSpec } from "../models/spec.ts";
import { httpTarget } from "./http/index.ts";
import { modelCapabilities } from "./model/index.ts";

/** Checks the target, and says what it can do, without loading a model or needing a key. */
export function capabilitiesOf(config: Config): Capabilities {
  const { target, judge } = config;
  for (const spec of [target.model, judge?.model]) if (spec) parseModelSpec(spec);
  const steps = stepsOf(config.defenses ?? "none", config.stacks);
  if (steps.length > 0 && target.http)
    throw new UsageError(
      "Defenses go around a model, so they need a model target. An HTTP app brings its own.",
    );
  return target.http ? httpTarget(target.http).capabilities : modelCapabilities(config);
}
