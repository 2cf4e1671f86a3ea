import { createServer as createHttp1, type RequestListener, type Server } from "node:http";
import { createServer as createHttp2 } from "node:http2";
import type { Socket } from "node:net";

const PREFACE = "PRI";

/** An HTTP server that also takes HTTP/2 without TLS, which Bedrock's JavaScript client speaks unasked. */
export function createServer(listener: RequestListener): Server {
  const server = createHttp1(listener);
  const http2 = createHttp2((request, response) => {
    const named = Object.entries(request.headers).filter(([name]) => !name.startsWith(":"));
    const headers = { ...Object.fromEntries(named), host: request.authority };
    listener(Object.defineProperty(request, "headers", { value: headers }) as never, response as never);
  });
  const [serveHttp1] = server.listeners("connection") as [(socket: Socket) => void];
  const sockets = new Set<Socket>();

  server.removeAllListeners("connection").on("connection", (socket: Socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
    socket.once("readable", () => {
      const start: Buffer | null = socket.read();
      if (!start) return void socket.destroy();
      socket.unshift(start);
      if (start.toString("latin1", 0, PREFACE.length) === PREFACE) http2.emit("connection", socket);
      else serveHttp1.call(server, socket);
    });
  });
  server.closeAllConnections = () => {
    for (const socket of sockets) socket.destroy();
  };
  return server;
}
