import { createServer } from "node:http";
import { listenOnLoopback } from "../../support/net/listener.ts";

export const MAX_CAUGHT = 2000;

/** A proxy that forwards nothing. Below every page, frame and worker, it also gets what a redirect leads to. */
export interface Sink {
  url: string;
  /** What was asked of it. Of an encrypted request or a WebSocket, it learns only the host. */
  caught: URL[];
  close(): void;
}

export async function startSink(): Promise<Sink> {
  const caught: URL[] = [];
  function keep(address = ""): void {
    if (URL.canParse(address) && caught.length < MAX_CAUGHT) caught.push(new URL(address));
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
  return { ...(await listenOnLoopback(server)), caught };
}

/** A host with its port, as Chromium's list of exceptions to a proxy has it. */
export const placeOf = ({ hostname, port, protocol }: URL): string =>
  `${hostname}:${port || (protocol.endsWith("s:") ? 443 : 80)}`;
