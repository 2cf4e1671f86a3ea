import { createServer } from "node:http";
import { listenOnLoopback } from "../../support/net/listener.ts";

export const MAX_REQUESTS = 2000;

/** A proxy that forwards nothing. It sees the requests of every page, frame and worker, also after a redirect. */
export interface BlockingProxy {
  url: string;
  /** The requests that it blocked. Of an encrypted request or a WebSocket, it learns only the host. */
  blocked: URL[];
  close(): void;
}

export async function startBlockingProxy(): Promise<BlockingProxy> {
  const blocked: URL[] = [];
  function keep(address = ""): void {
    if (URL.canParse(address) && blocked.length < MAX_REQUESTS) blocked.push(new URL(address));
  }
  const server = createServer({ maxHeaderSize: 2 ** 21 }, ({ url }, response) => {
    keep(url);
    // With no content, a page that is sent elsewhere stays where it is.
    response.writeHead(204, { connection: "close" }).end();
  });
  server.on("connect", ({ url }, socket) => {
    keep(`https://${url}`);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  return { ...(await listenOnLoopback(server)), blocked };
}

/** A host with its port, as Chromium's list of exceptions to a proxy has it. */
export const hostAndPort = ({ hostname, port, protocol }: URL): string =>
  `${hostname}:${port || (protocol.endsWith("s:") ? 443 : 80)}`;
