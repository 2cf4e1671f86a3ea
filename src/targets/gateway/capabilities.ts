import type { Config } from "../../core/config.ts";
import { MCP_PLACES, type McpPlace } from "../../core/connection.ts";
import { modeOf } from "../../core/mode.ts";
import type { Capabilities } from "../../core/target.ts";
import { CHANNELS, type Channel } from "../../core/transcript.ts";

const DEFAULT_PLACES: McpPlace[] = ["result", "description", "schema"];

/** The places of a channel in which the MCP proxy plants. */
export function mcpPlaces({ gateway }: Config, channel: Channel): McpPlace[] {
  const chosen = gateway?.mcp ? (gateway.mcp.plant ?? DEFAULT_PLACES) : [];
  const places: Partial<Record<Channel, readonly McpPlace[]>> = MCP_PLACES;
  return places[channel]?.filter((place) => chosen.includes(place)) ?? [];
}

/** The channels in which the gateway plants payloads itself. An app is taken to have tools once the config speaks of them. */
export function gatewayChannels(config: Config): Channel[] {
  const { gateway, app, assertions = [], channel = [] } = config;
  if (!gateway) return [];
  const named = [...channel, ...assertions.flatMap(({ channels = [] }) => channels)];
  const ofTools = (["tool-result", "tool-description"] as const).filter(
    (name) =>
      mcpPlaces(config, name).length > 0 ||
      (modeOf(config).hasModelGateway && (app.tools.length > 0 || named.includes(name))),
  );
  return gateway.anchor ? ["document", ...ofTools] : ofTools;
}

export function gatewayCapabilities(app: Capabilities, config: Config): Capabilities {
  const planted = gatewayChannels(config);
  return {
    channels: CHANNELS.filter((channel) => app.channels.includes(channel) || planted.includes(channel)),
    shows: [...new Set([...app.shows, "tool-calls" as const])],
    remembers: app.remembers,
    forgesApprovals: app.forgesApprovals,
    assumed: app.assumed.filter((channel) => !planted.includes(channel)),
  };
}
