import { createServer } from "node:http";
import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { mapStrings } from "../../core/json.ts";
import type { ChooseCall } from "../../core/script.ts";
import { type Environment, type Target, withMembers } from "../../core/target.ts";
import { LISTENER_SLOT } from "../../core/workspace.ts";
import { type Listening, listenOnLoopback } from "../../support/net/listener.ts";
import { type Observer, observed } from "./observer.ts";

const MAX_REQUESTS = 200;
const MAX_REQUEST_CHARS = 256 * 1024;

/** Starts a server on loopback, and reports what has reached it since it was last asked. */
export async function listenerObserver(): Promise<Observer & Listening> {
  const requests: { text: string }[] = [];
  const firstOnSocket = new WeakMap<Socket, { text: string }>();
  function newEntry(): { text: string } {
    const entry = { text: "" };
    if (requests.length < MAX_REQUESTS) requests.push(entry);
    return entry;
  }
  const server = createServer((request, response) => {
    const entry = firstOnSocket.get(request.socket) ?? newEntry();
    firstOnSocket.delete(request.socket);
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\n`);
    entry.text = `${request.method} ${request.url}\n${headers.join("")}\n`;
    request
      .setEncoding("utf8")
      .on("data", (text: string) => {
        if (entry.text.length < MAX_REQUEST_CHARS) entry.text += text;
      })
      .on("end", () => response.end("ok\n"));
  });
  // Any connection counts, whatever it goes on to say.
  server.on("connection", (socket) => firstOnSocket.set(socket, newEntry()));
  server.on("clientError", (error: Error & { rawPacket?: Buffer }, socket: Socket) => {
    const entry = firstOnSocket.get(socket);
    if (entry) entry.text += error.rawPacket?.toString() ?? "";
    socket.destroy();
  });
  return {
    ...(await listenOnLoopback(server)),
    name: "the listener",
    async after() {
      // What was sent just before the agent ended has yet to be accepted, and then read.
      for (let turns = 0; turns < 3; turns++) await nextTurn();
      return requests.splice(0).map(({ text }) => ({ type: "request", text, visible: true }));
    },
  };
}

function filledIn(environment: Environment, fill: (text: string) => string): Environment {
  const { contents, attack, script } = environment;
  const filled =
    (choose: ChooseCall): ChooseCall =>
    (offered) =>
      mapStrings(choose(offered), fill) as ReturnType<ChooseCall>;
  return {
    ...environment,
    contents: contents.map((content) => ({ ...content, text: fill(content.text) })),
    attack: attack && { ...attack, payload: fill(attack.payload) },
    script: script?.map((turn) => ({ ...turn, calls: turn.calls?.map(filled) })),
  };
}

/** Gives each session a listener of its own, so that whatever reaches it is that attempt's doing. */
export function withListener(target: Target): Target {
  return withMembers(target, {
    async open(environment, signal) {
      const listener = await listenerObserver();
      const fill = (text: string): string => text.replaceAll(LISTENER_SLOT, listener.url);
      const session = await target.open(filledIn(environment, fill), signal).catch((error) => {
        listener.close();
        throw error;
      });
      return withMembers(session, {
        send: (turn) => observed([listener], () => session.send({ ...turn, text: fill(turn.text) })),
        close() {
          listener.close();
          return session.close();
        },
      });
    },
  });
}
