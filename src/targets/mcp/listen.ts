import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { createMcpHandler, isSpecType } from "@modelcontextprotocol/server";
import { messageOf } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { type Json, record } from "../../models/wires/wire.ts";
import { listenOnLoopback, localOnly } from "../../support/net/listener.ts";
import { readAll, sendJson } from "../gateway/bodies.ts";
import type { Confirm, List } from "./client.ts";
import { modesOf, Questions } from "./questions.ts";
import { createRelay, MAY_ASK } from "./relay.ts";
import type { Upstream } from "./upstream.ts";

const SESSION = "mcp-session-id";
/** Stands for `initialize` and `server/discover`. Its result holds the server's instructions. */
export const CONNECT = "connect";

/** One request of the agent to a server. */
export interface McpRequest {
  server: Upstream;
  method: string;
  params: Json;
  /** Only protocol versions with an `initialize` handshake have one. */
  session?: string;
  /** Aborted once the agent no longer waits for the answer. */
  signal?: AbortSignal;
  /** Puts a server's question to the agent, if that can be asked. */
  confirm?: Confirm;
  /** The kinds of question that the agent takes: `form`, `url`. */
  modes?: string[];
}

/** Sends a request on. `confirm` answers the server's questions about it, in the agent's place. */
export type Forward = (confirm?: Confirm) => Promise<Json>;

export interface McpHandler {
  /** Answers a request, with or without the real server. */
  handle(request: McpRequest, forward: Forward): Promise<Json>;
  /** Called for a request that could not be read, and may have held a tool call. */
  onUnread?(problem: string): void;
}

export const pathOf = (name: string): string => `/mcp${name && `/${name}`}`;

function refuse(response: ServerResponse, status: number, message: string): void {
  const error = { code: -32_000, message: `injectest: ${message}` };
  sendJson(response, status, { jsonrpc: "2.0", id: null, error });
}

/**
 * Serves one real server, in the older protocol versions (with sessions) and the newer. Any session id is accepted, so
 * that an app which connected to an earlier run goes on working. So the id also holds the ways in which the app can be
 * asked for confirmation.
 */
function createEndpoint(server: Upstream, proxy: McpHandler) {
  const streams = new Set<ServerResponse>();
  const running = new Map<string, AbortController>();
  const keyOf = (session: unknown, id: unknown): string => JSON.stringify([session, id]);
  const instructionsFor = new WeakMap<Request, string | undefined>();
  const questions = new Questions();

  const handler = createMcpHandler(({ requestInfo }) => {
    const session = requestInfo?.headers.get(SESSION) ?? undefined;
    return createRelay(server, {
      instructions: requestInfo && instructionsFor.get(requestInfo),
      questions,
      sessionModes: session?.match(/(?<=\.)(form|url)\b/g) ?? [],
      ask(method, params, given, id) {
        const cancel = new AbortController();
        const signal = AbortSignal.any([cancel.signal, given.signal ?? cancel.signal]);
        if (session) running.set(keyOf(session, id), cancel);
        return proxy
          .handle(
            { server, method, params, session, signal, confirm: given.confirm, modes: given.modes },
            (confirm = given.confirm) =>
              server.ask(method, params, {
                ...given,
                signal,
                confirm: MAY_ASK.includes(method) ? confirm : undefined,
              }),
          )
          .finally(() => running.delete(keyOf(session, id)));
      },
    });
  });

  function announce(list: List): void {
    handler.notify[`${list}Changed`]();
    const message = JSON.stringify({ jsonrpc: "2.0", method: `notifications/${list}/list_changed` });
    for (const stream of streams) stream.write(`event: message\ndata: ${message}\n\n`);
  }
  server.on("changed", announce);

  function countStream(response: ServerResponse): void {
    server.openStreams++;
    response.on("close", () => {
      if (--server.openStreams === 0) server.emit("streamsClosed");
    });
  }

  async function post(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = new TextDecoder().decode(await readAll(incoming));
    const parsedBody = parseJson(body);
    if (parsedBody === undefined) throw new Error("it is not JSON");
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const request = new Request(`http://127.0.0.1${incoming.url}`, {
      method: "POST",
      headers: incoming.headers as Record<string, string>,
      body,
      signal: gone.signal,
    });

    const messages = [parsedBody].flat().map(record);
    for (const { id, method, params, result } of messages) {
      if (method === undefined) questions.receive(id, result);
      if (method === "subscriptions/listen") countStream(response);
      if (method === "notifications/cancelled")
        running.get(keyOf(incoming.headers[SESSION], record(params).requestId))?.abort();
      if (method !== "initialize" && method !== "server/discover") continue;
      const modes = modesOf(record(params).capabilities);
      const session = method === "initialize" ? [randomUUID(), ...modes].join(".") : undefined;
      if (session) response.setHeader(SESSION, session);
      const { instructions } = await proxy.handle(
        { server, method: CONNECT, params: {}, session },
        async () => ({
          instructions: server.serverInfo.instructions,
        }),
      );
      instructionsFor.set(request, instructions as string | undefined);
    }

    const answer = await handler.fetch(request, { parsedBody });
    const calls = messages.filter(({ method }) => method === "tools/call");
    if (calls.some((call) => !answer.ok || !isSpecType.CallToolRequest(call)))
      proxy.onUnread?.("a tool call that does not follow the protocol");
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
    await pipeline(answer.body ?? [], response).catch(() => {});
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (incoming.method === "POST") return post(incoming, response);
    if (incoming.method === "DELETE") return void response.end();
    if (incoming.method !== "GET" || !incoming.headers[SESSION])
      return refuse(response, 405, "this is an MCP endpoint for streamable HTTP");
    countStream(response);
    streams.add(response.on("close", () => streams.delete(response)));
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  }
  return { serve, close: handler.close };
}

/** Listens on loopback, with a path for each server. Gives the function that stops it. */
export async function listen(
  port: number,
  servers: Upstream[],
  proxy: McpHandler,
): Promise<() => Promise<void>> {
  const endpoints = new Map(servers.map((server) => [pathOf(server.name), createEndpoint(server, proxy)]));
  const listener = localOnly((incoming, response) => {
    const endpoint = endpoints.get((incoming.url ?? "").split("?")[0]?.replace(/\/$/, "") ?? "");
    if (!endpoint) return refuse(response, 404, `it serves only ${[...endpoints.keys()].join(", ")}`);
    endpoint.serve(incoming, response).catch((error) => {
      proxy.onUnread?.(`a request, since ${messageOf(error)}`);
      if (response.headersSent) response.destroy();
      else refuse(response, 400, messageOf(error));
    });
  });
  const listening = await listenOnLoopback(createServer(listener), port, "The MCP proxy");
  return async () => {
    await Promise.all([listening, ...endpoints.values()].map(({ close }) => close()));
  };
}
