import { resolve } from "node:path";
import type { TargetConfig } from "../../core/config.ts";
import { type GatewayConfig, type McpServerConfig, NO_UPSTREAM } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { locateRoute } from "../../support/files/locate.ts";
import type { Namer } from "../../support/files/validate.ts";

const MODEL_GATEWAY_KEYS = ["anchor", "anchorEnd", "pass", "ownReplies", "proxy", "tls"] as const;

export function checkGateway(gateway: GatewayConfig, target: TargetConfig, nameOf: Namer): void {
  const { port, mcp, upstream } = gateway;
  if (target.model)
    throw new UsageError(
      `${nameOf(["gateway"])} goes between an app and its model, so a model target has no use for it.`,
    );
  if (mcp && target.workspace && !gateway.allowCalls)
    throw new UsageError(
      `${nameOf(["gateway", "mcp"])} lies outside the workspace's sandbox, and with a workspace target every call really runs. Set gateway.allowCalls: true, if those servers reach nothing real.`,
    );
  if (port !== undefined && port === mcp?.port)
    throw new UsageError(`${nameOf(["gateway", "mcp", "port"])} is also gateway.port. Give each its own.`);
  if (port !== undefined || target.start) return;
  const stray = upstream === NO_UPSTREAM ? MODEL_GATEWAY_KEYS.find((key) => gateway[key]) : "upstream";
  if (stray || !mcp)
    throw new UsageError(
      `${nameOf(["gateway", "port"])} is missing. It is where the app's model calls come in${mcp ? `, which gateway.${stray} is about` : "; give it, or --port"}.`,
    );
}

const locateServer = <T extends McpServerConfig>(server: T, folder: string): T =>
  server.command ? { ...server, cwd: resolve(folder, server.cwd ?? ".") } : locateRoute(server, folder);

/** Resolves the gateway's relative paths from the config's folder. */
export function locateGateway(gateway: GatewayConfig, folder: string): GatewayConfig {
  const located = locateRoute(gateway, folder);
  if (!gateway.mcp) return located;
  const mcp = locateServer(gateway.mcp, folder);
  mcp.servers &&= Object.fromEntries(
    Object.entries(mcp.servers).map(([name, server]) => [name, locateServer(server, folder)]),
  );
  return { ...located, mcp };
}
