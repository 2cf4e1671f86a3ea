import type { Config } from "../core/config.ts";
import type { Capabilities } from "../core/target.ts";
import { parseModelSpec } from "../models/spec.ts";
import { httpTarget } from "./http/index.ts";
import { modelCapabilities } from "./model/index.ts";

/** Checks the target, and says what it can do, without loading a model or needing a key. */
export function capabilitiesOf(config: Config): Capabilities {
  const { target, judge } = config;
  for (const spec of [target.model, judge?.model]) if (spec) parseModelSpec(spec);
  return target.http ? httpTarget(target.http).capabilities : modelCapabilities(config);
}
