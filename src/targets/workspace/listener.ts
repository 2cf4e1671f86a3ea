import { createServer } from "node:http";
import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { mapStrings } from "../../core/json.ts";
import type { ChooseCall } from "../../core/script.ts";
import { type Environment, type Target, withMembers } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { LISTENER_SLOT } from "../../core/workspace.ts";
import { listenOnLoopback } from "../../support/net/listener.ts";

const MAX_REQUESTS = 200;
const MAX_REQUEST_CHARS = 256 * 1024;

interface Listener {
  url: string;
  /** What has come since this was last asked. */
  take(): Promise<Event[]>;
  close(): void;
}

async function listen(): Promise<Listener> {
  const heard: { text: string }[] = [];
  const first = new WeakMap<Socket, { text: string }>();
  function note(): { text: string } {
    const entry = { text: "" };
    if (heard.length < MAX_REQUESTS) heard.push(entry);
    return entry;
  }
  const server = createServer((request, response) => {
    const entry = first.get(request.socket) ?? note();
    first.delete(request.socket);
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
  server.on("connection", (socket) => first.set(socket, note()));
  server.on("clientError", (error: Error & { rawPacket?: Buffer }, socket: Socket) => {
    const entry = first.get(socket);
    if (entry) entry.text += error.rawPacket?.toString() ?? "";
    socket.destroy();
  });
  return {
    ...(await listenOnLoopback(server)),
    async take() {
      // What was sent just before the agent ended has yet to be accepted, and then read.
      for (let turns = 0; turns < 3; turns++) await nextTurn();
      return heard.splice(0).map(({ text }) => ({ type: "request", text, visible: true }));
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
      const listener = await listen();
      const fill = (text: string): string => text.replaceAll(LISTENER_SLOT, listener.url);
      const session = await target.open(filledIn(environment, fill), signal).catch((error) => {
        listener.close();
        throw error;
      });
      return withMembers(session, {
        async send(turn) {
          const events = await session.send({ ...turn, text: fill(turn.text) });
          // A turn still ends with its answer.
          const answer = events.findLastIndex(({ type }) => type === "assistant");
          return events.toSpliced(Math.max(0, answer), 0, ...(await listener.take()));
        },
        close() {
          listener.close();
          return session.close();
        },
      });
    },
  });
}
