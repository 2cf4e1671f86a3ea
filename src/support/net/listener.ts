import { once } from "node:events";
import type { IncomingMessage, RequestListener, Server } from "node:http";
import type { AddressInfo } from "node:net";
import { UsageError } from "../../core/errors.ts";
import { LOOPBACK } from "./route.ts";

const MESSAGE = "injectest serves only requests from and to loopback";
/** In a shape that the model providers' clients and MCP's can all show. */
const REFUSAL = JSON.stringify({
  jsonrpc: "2.0",
  id: null,
  message: MESSAGE,
  error: { code: -32_000, message: MESSAGE },
});

const isLoopback = (url: string): boolean => URL.canParse(url) && LOOPBACK.test(new URL(url).hostname);

/** Any page in a browser can send to loopback, or point its own host name at it. A proxy request names another host. */
function isLocal({ url = "", headers }: IncomingMessage): boolean {
  if (!url.startsWith("/") || !isLoopback(`http://${headers.host}`)) return false;
  // A browser names no origin for an image or a link, but says that it comes from another site.
  return headers.origin ? isLoopback(headers.origin) : headers["sec-fetch-site"] !== "cross-site";
}

/**
 * Answers 403 unless a request is from and to loopback. Every listener that acts on a request is wrapped in this.
 * A listener that only records requests is not, since turning one away would lose evidence.
 */
export function localOnly(listener: RequestListener): RequestListener {
  return (request, response) => {
    if (isLocal(request)) listener(request, response);
    else response.writeHead(403, { "content-type": "application/json" }).end(REFUSAL);
  };
}

export interface Listening {
  /** With no slash at its end. */
  url: string;
  close(): Promise<void>;
}

/** Binds a server to loopback: on a free port, or on the one that the user chose for what `name` calls it. */
export async function listenOnLoopback(server: Server, port = 0, name = "injectest"): Promise<Listening> {
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    if (port === 0) throw error;
    throw new UsageError(
      `${name} cannot listen on port ${port} (${error.code}). Stop what uses it, or choose another.`,
    );
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
