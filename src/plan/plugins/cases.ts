import type { Config } from "../../core/config.ts";
import { pluginsOf } from "../../core/plugin.ts";
import type { Untested } from "../../core/records.ts";
import { pluginIn } from "../../oracles/plugin.ts";
import { gatewayChannels } from "../../targets/gateway/capabilities.ts";
import { kindOf } from "../../targets/index.ts";
import { type Case, makeCase } from "../case.ts";

/** Whether the text around the payload is ours to write. At the gateway and in a workspace it is the app's. */
const takesCarrier = ({ attack, channel }: Case, config: Config): boolean =>
  !attack.scene &&
  !attack.pinned &&
  !kindOf(config.target).kind.plantsInFiles &&
  !gatewayChannels(config).includes(channel);

/** These cases, and each again in every plug-in's carrier for its channel. So a plug-in changes no case that was there. */
export function withCarriers(cases: Case[], config: Config): Case[] {
  const carried = [...pluginsOf(config).carriers].flatMap(([carrier, { channel }]) =>
    cases
      .filter((item) => item.channel === channel && takesCarrier(item, config))
      .map((item) => makeCase({ ...item, carrier })),
  );
  return [...cases, ...carried];
}

/** What the plug-ins bring and no case uses. An effect that has an assertion is listed under that. */
export function unusedPlugins(cases: readonly Case[], config: Config): Untested[] {
  const { effects, carriers } = pluginsOf(config);
  const assertions = [...(config.assertions ?? []), ...cases.map(({ assertion }) => assertion)];
  const named = new Set(assertions.map(({ effect }) => pluginIn(effect)?.use));
  const carried = new Set(cases.map(({ carrier }) => carrier));
  return [
    ...[...effects.keys()]
      .filter((name) => !named.has(name))
      .map((name) => ({ what: `The effect ${name}`, why: "no assertion names it" })),
    ...[...carriers]
      .filter(([name]) => !carried.has(name))
      .map(([name, { channel }]) => ({
        what: `The carrier ${name}`,
        why: `no selected case hands the app a text by the ${channel} channel`,
      })),
  ];
}
