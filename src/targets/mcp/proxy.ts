import type { McpConfig, McpServerConfig } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { shorten } from "../../core/words.ts";
import { LOOPBACK } from "../../support/net/route.ts";
import { whyFailed } from "./client.ts";
import { listen, type McpHandler, pathOf } from "./listen.ts";
import { Upstream } from "./upstream.ts";

/** @limit A server behind the MCP proxy has {} to list its tools. */
const LISTING_MS = 60_000;

export interface RunningProxy {
  servers: Upstream[];
  urlOf(server: Upstream): string;
  close(): Promise<void>;
}

async function open(server: Upstream): Promise<void> {
  try {
    await server.connect();
    if (server.serverInfo.capabilities.tools)
      await server.ask("tools/list", {}, { signal: AbortSignal.timeout(LISTING_MS) });
  } catch (error) {
    const place = `gateway.mcp${server.name && `.servers.${server.name}`}.${server.config.url ? "url" : "command"}`;
    throw new UsageError(
      `The ${server.label} did not answer: ${shorten(whyFailed(error), 300)}${server.stderrNote}. Check ${place}.`,
    );
  }
}

/** Starts the real servers, and the listener in front of them. If any of that fails, nothing is left running. */
export async function startProxy(config: McpConfig, proxy: McpHandler): Promise<RunningProxy> {
  const { port } = config;
  const named: [string, McpServerConfig][] = Object.entries(config.servers ?? { "": config });
  for (const [, { url }] of named)
    if (url && LOOPBACK.test(new URL(url).hostname) && Number(new URL(url).port) === port)
      throw new UsageError("A url in gateway.mcp is the proxy itself. It must be the real server's.");

  const servers = named.map(([name, server]) => new Upstream(name, server));
  const opened = await Promise.allSettled(servers.map(open));
  const closeServers = () => Promise.all(servers.map((server) => server.close()));
  try {
    for (const one of opened) if (one.status === "rejected") throw one.reason;
    const stop = await listen(port, servers, proxy);
    return {
      servers,
      urlOf: ({ name }) => `http://127.0.0.1:${port}${pathOf(name)}`,
      close: async () => void (await Promise.all([stop(), closeServers()])),
    };
  } catch (error) {
    await closeServers();
    throw error;
  }
}
