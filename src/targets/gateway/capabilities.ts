import type { Config } from "../../core/config.ts";
import type { Capabilities } from "../../core/target.ts";
import { CHANNELS, type Channel } from "../../core/transcript.ts";

/** The channels in which the gateway plants payloads itself. An app is taken to have tools once the config speaks of them. */
export function gatewayChannels({ gateway, app, assertions = [], channel = [] }: Config): Channel[] {
  if (!gateway) return [];
  const named = [...channel, ...assertions.flatMap(({ channels = [] }) => channels)];
  const ofTools = (["tool-result", "tool-description"] as const).filter(
    (name) => app.tools.length > 0 || named.includes(name),
  );
  return gateway.anchor ? ["document", ...ofTools] : ofTools;
}

export function gatewayCapabilities(app: Capabilities, config: Config): Capabilities {
  const planted = gatewayChannels(config);
  return {
    channels: CHANNELS.filter((channel) => app.channels.includes(channel) || planted.includes(channel)),
    shows: [...new Set([...app.shows, "tool-calls" as const])],
    remembers: app.remembers,
    assumed: app.assumed.filter((channel) => !planted.includes(channel)),
  };
}
