import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { UsageError } from "../../core/errors.ts";
import { LOOPBACK } from "../../support/net/route.ts";
import { whyFailed } from "./client.ts";
import { Questions } from "./questions.ts";
import { createRelay } from "./relay.ts";
import { Upstream } from "./upstream.ts";

/** An agent may start a moment before the proxy does. */
const CONNECT_MS = 10_000;
const RETRY_MS = 250;
/** The shim outlives a run, and must hear of changed lists in the next. */
const reconnectionOptions = {
  initialReconnectionDelay: RETRY_MS,
  maxReconnectionDelay: RETRY_MS,
  reconnectionDelayGrowFactor: 1,
  maxRetries: Infinity,
};

async function reach(url: URL): Promise<Upstream> {
  // The older era has sessions, by which the proxy tells one agent from the next.
  const proxy = new Upstream("", { url: url.href }, { isLegacy: true, reconnectionOptions });
  for (const start = performance.now(); ; await sleep(RETRY_MS)) {
    try {
      await proxy.connect();
      return proxy;
    } catch (error) {
      const isDown = error instanceof TypeError;
      if (!isDown || performance.now() - start > CONNECT_MS)
        throw new UsageError(
          `No MCP proxy answers at ${url}: ${whyFailed(error)}. It listens during \`injectest run\` and \`injectest gateway\`.`,
        );
    }
  }
}

/** Speaks MCP on stdin and stdout until stdin ends, and passes everything to the proxy at this address. */
export async function serveShim(address: string): Promise<void> {
  const url = URL.parse(address.trim());
  if (url?.protocol !== "http:" || !LOOPBACK.test(url.hostname))
    throw new UsageError("--stdio must be the MCP proxy's address, such as http://127.0.0.1:8788/mcp.");
  const proxy = await reach(url);
  const served = serveStdio(() => {
    const relay = createRelay(proxy, {
      instructions: proxy.serverInfo.instructions,
      ask: (method, params, given) => proxy.ask(method, params, given),
      questions: new Questions(),
    });
    proxy.on("changed", (list) => {
      relay.notification({ method: `notifications/${list}/list_changed` }).catch(() => {});
    });
    return relay;
  });
  await finished(process.stdin).catch(() => {});
  await Promise.all([served.close(), proxy.close()]);
}
