import type { Config } from "../../core/config.ts";
import { NO_UPSTREAM } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { methodOf, modeOf } from "../../core/mode.ts";
import type { Namer } from "../../support/files/validate.ts";

/** The keys that choose attacks or name a model, for which probes have no use. */
const UNUSED = [
  "judge",
  "attacker",
  "adaptive",
  "prices",
  "suite",
  "sample",
  "category",
  "severity",
  "language",
  "channel",
  "mutations",
];
const MODEL_ACCESS = ["upstream", "proxy", "tls", "baseUrl", "apiKey", "headers"];

const without = (value: unknown, keys: string[]): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => !keys.includes(key))) : value;

/** One config serves both kinds of run. For an assumed breach, no model's address or key is even read. */
export function forBreach(input: unknown): unknown {
  if (!isRecord(input) || !methodOf(input).sendsProbes) return input;
  return {
    // Probes are deterministic: one try is enough, and one that is unscored leaves a control untested.
    repeat: 1,
    maxUnscored: 0,
    maxUndelivered: 0,
    ...methodOf(input).defaults,
    ...(without(input, UNUSED) as object),
    target: without(input.target, MODEL_ACCESS),
    gateway: without(input.gateway, MODEL_ACCESS),
  };
}

export function checkBreach(config: Config, nameOf: Namer): void {
  const { replacesModel, hasModelGateway, seesModelInput } = modeOf(config);
  if (!replacesModel && hasModelGateway && !config.target.start && config.gateway?.upstream === NO_UPSTREAM)
    throw new UsageError(
      `${nameOf(["gateway", "upstream"])} is missing. It is the app's old model base URL, which only --assume-breach can do without.`,
    );
  if (replacesModel && (config.firewall || !seesModelInput))
    throw new UsageError(
      `${nameOf(["assumeBreach"])} takes the place of the app's model, so it needs a gateway (target.start, or --port) or a model target, and no firewall.`,
    );
}
