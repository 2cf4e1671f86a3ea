import { createServer } from "node:http";
import { connect, type Socket } from "node:net";
import { type Listening, listenOnLoopback } from "../../support/net/listener.ts";
import type { Variables } from "./sources.ts";

/**
 * An HTTPS proxy for an app that must not reach its model. An address in its code, or a `.env` that replaces our
 * variables, would otherwise take a real key to a provider. All other hosts are tunnelled unread.
 * Gives nothing if the app needs a proxy of a kind that this one cannot hand on to.
 */
export async function startFence(
  before: Variables,
  isRefused: (host: string) => boolean,
): Promise<(Listening & { env: Variables }) | undefined> {
  const usual = before.https_proxy ?? before.HTTPS_PROXY ?? before.all_proxy ?? before.ALL_PROXY;
  const next = usual ? URL.parse(usual) : undefined;
  if (usual && next?.protocol !== "http:") return undefined;

  const sockets = new Set<Socket>();
  const server = createServer((_request, response) => response.writeHead(405).end());
  server.on("connect", ({ url = "", headers }, client: Socket, head: Buffer) => {
    const wanted = URL.parse(`https://${url}`);
    client.on("error", () => {});
    if (!wanted || isRefused(wanted.hostname))
      return void client.end("HTTP/1.1 403 Refused by injectest\r\n\r\n");
    const { hostname, port } = next ?? wanted;
    const onward = connect(Number(port || (next ? 80 : 443)), hostname.replace(/^\[|\]$/g, ""), () => {
      const login = headers["proxy-authorization"]
        ? `Proxy-Authorization: ${headers["proxy-authorization"]}\r\n`
        : "";
      if (next) onward.write(`CONNECT ${url} HTTP/1.1\r\nHost: ${url}\r\n${login}\r\n`);
      else client.write("HTTP/1.1 200 OK\r\n\r\n");
      onward.write(head);
      client.pipe(onward).pipe(client);
    });
    sockets.add(onward);
    onward.on("error", () => client.destroy()).on("close", () => sockets.delete(onward));
    client.on("close", () => onward.destroy());
  });
  const { url, close } = await listenOnLoopback(server);
  // The app still brings its own login for the next proxy, so that no other program can borrow it here.
  const address = next?.username ? url.replace("//", () => `//${next.username}:${next.password}@`) : url;
  return {
    url,
    // Node's fetch heeds a proxy only with this switch, and only from 22.21 on.
    env: { HTTPS_PROXY: address, https_proxy: address, NODE_USE_ENV_PROXY: "1" },
    close() {
      for (const socket of sockets) socket.destroy(new Error("closed"));
      return close();
    },
  };
}
