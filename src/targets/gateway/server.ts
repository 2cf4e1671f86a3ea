import { once } from "node:events";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { type Dispatcher, request } from "undici";
import type { GatewayConfig } from "../../core/connection.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import { shorten } from "../../core/words.ts";
import {
  type Encoded,
  encodeAnswer,
  type OnWire,
  readAnswer,
  writeAnswer,
} from "../../models/wires/answers.ts";
import { unpacked } from "../../models/wires/compression.ts";
import { MissingCredential } from "../../models/wires/signing.ts";
import { wireFor } from "../../models/wires/table.ts";
import type { Json, Slot, WireCall, WireReply } from "../../models/wires/wire.ts";
import { type Listening, listenOnLoopback, localOnly } from "../../support/net/listener.ts";
import { createRouter, LOOPBACK } from "../../support/net/route.ts";
import { filterCode } from "../../support/net/status.ts";
import { MAX_BODY_MIB, Refused, readAll, sendJson } from "./bodies.ts";
import { credentialsOf, headersFor } from "./credentials.ts";
import { createServer } from "./listen.ts";
import { mayPass } from "./paths.ts";

const HOP_BY_HOP =
  /^(host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|content-length)$/;

/** One call of the app to its model. Changes to the slots go into `body`, which is what is forwarded. */
export interface Traffic extends OnWire {
  slots: Slot[];
  /** A fresh copy of the body, as the app sent it. */
  original(): Json;
  /** Resolves once the app has its answer, or has hung up. */
  ended: Promise<unknown>;
}

export interface Handling {
  /** Answers with this text, and forwards nothing. */
  refusal?: string;
  /** Whether the reply must be seen whole before the app gets any of it. */
  holds: boolean;
  /**
   * Gets the reply. If it is held, this may return the calls to keep and a new text. With "again" the app gets none of
   * it, and its request is handled anew.
   */
  onReply?(
    reply: WireReply,
    body?: Json,
  ): Promise<{ calls: WireCall[]; text?: string } | "again" | undefined>;
  onFailure?(message: string): void;
}

/** Says where a request goes, and its `path` below the base URL. It throws `Refused` for one that may go nowhere. */
export type Steer = (
  method: string | undefined,
  asked: URL,
  headers: IncomingHttpHeaders,
) => { url: URL; path: string };

interface Gateway extends Listening {
  /** The keys that passed through, to keep out of every output. They stay in memory. */
  credentials: Set<string>;
}

const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));

/** The address to forward to. It is always under the upstream's, whatever path the request has. */
export function upstreamUrl(upstream: string, pathname: string, search: string): URL {
  const target = new URL(upstream);
  const base = target.pathname.replace(/\/+$/, "");
  // Anthropic's SDKs add their own /v1, whether or not the base URL ends in one.
  const rest =
    base === "" && pathname.startsWith("/v1/messages") ? pathname : pathname.replace(/^\/v1(?=\/|$)/, "");
  target.pathname = base.endsWith("/v1") ? base + rest.replace(/^\/v1(?=\/)/, "") : base + rest;
  if (search) target.search = search;
  return target;
}

function answer(response: ServerResponse, { contentType, bytes }: Encoded): void {
  response.writeHead(200, { "content-type": contentType }).end(bytes);
}

async function relay(
  traffic: Traffic,
  upstream: Dispatcher.ResponseData,
  handling: Handling,
  response: ServerResponse,
): Promise<"again" | undefined> {
  const headers = endToEnd(upstream.headers);
  if (!handling.holds) response.writeHead(upstream.statusCode, headers);
  const bytes = await readAll(upstream.body, handling.holds ? undefined : (chunk) => response.write(chunk));
  const received = await readAnswer(traffic, unpacked(bytes, { ...headers }, MAX_BODY_MIB));
  if (!received) {
    // What cannot be read could hold a call, so a held reply is not passed on.
    if (handling.holds)
      throw new Refused(502, "the upstream's reply is incomplete, or not in the format of its path");
    return void response.end();
  }

  const { body, reply, isStream } = received;
  const change = await handling.onReply?.(reply, body);
  if (!handling.holds) return void response.end();
  if (change === "again") return change;
  if (!change) return void response.writeHead(upstream.statusCode, headers).end(bytes);
  traffic.wire.edit(body, change.calls, change.text);
  answer(response, await encodeAnswer(traffic, body, isStream));
}

/**
 * A proxy on loopback between an app and its model. `handler` gets each request that a wire can read. Other requests
 * pass, unless `onUnread` is given: then those that could carry a tool call are refused and reported to it.
 */
export async function startGateway(
  config: GatewayConfig,
  handler: (traffic: Traffic) => Promise<Handling>,
  onUnread?: (problem: string) => void,
  steer: Steer = (_method, { pathname: path, search }) => ({
    url: upstreamUrl(config.upstream, path, search),
    path,
  }),
): Promise<Gateway> {
  const { port, upstream } = config;
  const own = new URL(upstream);
  if (LOOPBACK.test(own.hostname) && Number(own.port) === port)
    throw new UsageError("gateway.upstream is the gateway itself. It must be the app's old base URL.");
  const route = createRouter(config);
  const credentials = new Set<string>();

  /** How each open request is being handled, so that its handler hears of an error. */
  const handlings = new WeakMap<ServerResponse, Handling>();

  function destinationOf({ method, url, headers }: IncomingMessage): ReturnType<Steer> {
    try {
      return steer(method, new URL(`http://127.0.0.1${url}`), headers);
    } catch (error) {
      if (error instanceof Refused) onUnread?.(`a model call: ${error.message}`);
      throw error;
    }
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url, path: pathname } = destinationOf(incoming);
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const headers = endToEnd(incoming.headers);
    for (const value of credentialsOf(headers, url)) credentials.add(value);
    const bytes = await readAll(incoming);
    const forward = async (body: Buffer | string, to = url): Promise<Dispatcher.ResponseData> =>
      request(to, {
        method: incoming.method,
        headers: await headersFor({ incoming, bytes }, { url: to, headers, body }),
        body: body.length > 0 ? body : undefined,
        signal: gone.signal,
        dispatcher: route(url.href),
      });
    const pass = (reply: Dispatcher.ResponseData): Promise<void> =>
      pipeline(reply.body, response.writeHead(reply.statusCode, endToEnd(reply.headers)));

    const wire = wireFor(incoming.method, url.pathname);
    function refuseUnread(why: string): never {
      const problem = `${incoming.method} ${shorten(pathname, 200)}: ${why}`;
      onUnread?.(problem);
      throw new Refused(400, problem);
    }
    if (!wire && onUnread && !mayPass(incoming.method, pathname, config.pass))
      refuseUnread(
        "it cannot read that path, and so could not withhold a tool call there. If no model acts on it, list it under gateway.pass",
      );
    if (!wire) return pass(await forward(bytes));
    let json = "";
    try {
      json = new TextDecoder().decode(unpacked(bytes, headers, MAX_BODY_MIB));
    } catch (error) {
      refuseUnread(messageOf(error));
    }
    const original = (): Json => {
      const body = parseJson(json);
      return isRecord(body) ? body : refuseUnread("the request is not plain JSON");
    };
    const ended = gone.signal.aborted ? Promise.resolve() : once(gone.signal, "abort");

    let reply: Dispatcher.ResponseData;
    let handling: Handling;
    for (;;) {
      const body = original();
      const traffic = { wire, url, body, slots: wire.slots(body), original, ended };
      handling = await handler(traffic);
      handlings.set(response, handling);
      if (handling.refusal !== undefined)
        return answer(response, await writeAnswer(traffic, { text: handling.refusal, isBlocked: true }));
      if (handling.holds && body.background === true)
        throw new Refused(400, "a background response would bring its tool calls unseen");
      headers["accept-encoding"] = "identity";
      await wire.prepare?.(traffic, async (to, json) => {
        const { statusCode, body: answered } = await forward(JSON.stringify(json), to);
        const value = parseJson(String(await readAll(answered)));
        return statusCode === 200 && isRecord(value) ? value : undefined;
      });
      reply = await forward(JSON.stringify(body));
      if (reply.statusCode >= 300) break;
      if ((await relay(traffic, reply, handling, response)) !== "again") return;
    }
    // A client would follow a redirect by itself, past the gateway.
    if (reply.statusCode < 400)
      throw new Refused(502, `the upstream redirects to ${reply.headers.location}; make that the upstream`);
    const hint =
      reply.statusCode === 404
        ? "; check that it is the app's whole old base URL, which often ends in /v1"
        : "";
    const failure = await readAll(reply.body);
    if (filterCode({ status: reply.statusCode, headers: {}, text: String(failure) }))
      await handling.onReply?.({ text: "", calls: [], ending: "blocked" });
    else handling.onFailure?.(`the upstream answered HTTP ${reply.statusCode}${hint}`);
    response.writeHead(reply.statusCode, endToEnd(reply.headers)).end(failure);
  }

  function onRequest(incoming: IncomingMessage, response: ServerResponse): void {
    serve(incoming, response).catch((error) => {
      const message = `injectest gateway: ${messageOf(error)}`;
      handlings.get(response)?.onFailure?.(message);
      if (response.headersSent) return void response.destroy();
      const status = error instanceof MissingCredential ? 403 : error instanceof Refused ? error.status : 502;
      sendJson(response, status, { type: "error", message, error: { type: "gateway_error", message } });
    });
  }
  const { url, close } = await listenOnLoopback(createServer(localOnly(onRequest)), port, "The gateway");
  return { url: `${url}/v1`, credentials, close };
}
