import { setTimeout as sleep } from "node:timers/promises";
import type { HttpTarget } from "../../../core/connection.ts";
import { CallError, UsageError } from "../../../core/errors.ts";
import { isRecord, parseDeepJson } from "../../../core/json.ts";
import type { Environment } from "../../../core/target.ts";
import type { HttpRequest } from "../../../support/net/request.ts";
import { statusError } from "../../../support/net/status.ts";
import type { TurnInput } from "../../conversation.ts";
import { approvesAll, MAX_STEPS } from "../approval.ts";
import type { Client } from "../client.ts";
import { type Received, receive } from "../received.ts";
import { isSocketUrl } from "../signal.ts";
import type { TurnResponses } from "../turn-responses.ts";
import { forgeApproval } from "./forgery.ts";
import { PROTOCOL_NAMES, PROTOCOLS } from "./index.ts";
import { CLEAN } from "./parts.ts";
import type { Ask, Call, Exchange, Protocol, Reading } from "./protocol.ts";

const POLL_MS = 500;

/** The protocol that a target names, after a check that each of the target's keys can be used with it. */
export function namedProtocol(http: HttpTarget): Protocol | undefined {
  const name = http.protocol;
  const protocol = name === undefined ? undefined : PROTOCOLS[name];
  for (const key of ["model", "assistant", "apiName"] as const) {
    if (http[key] === undefined || protocol?.key === key) continue;
    const owners = PROTOCOL_NAMES.filter((owner) => PROTOCOLS[owner]?.key === key);
    throw new UsageError(`target.http.${key} needs protocol: ${owners.join(" or ")}.`);
  }
  if (!protocol) return undefined;
  const [conflict] =
    Object.entries({
      "a WebSocket URL": isSocketUrl(http.url),
      poll: http.poll,
      [`method: ${http.method}`]: http.method === "GET",
      [`bodyType: ${http.bodyType}`]: (http.bodyType ?? "json") !== "json",
      "events, cumulative, done or wholeBody, unless reply is set":
        !http.reply &&
        [http.events, http.cumulative, http.done, http.wholeBody].some((value) => value !== undefined),
    }).find(([, isSet]) => isSet) ?? [];
  if (conflict) throw new UsageError(`protocol: ${name} does not go with ${conflict}. Remove one of them.`);
  return protocol;
}

/** Mappings merge. Anything else of the user's, a list too, takes the place of ours. */
function merge(ours: unknown, theirs: unknown): unknown {
  if (!isRecord(ours) || !isRecord(theirs)) return theirs;
  const merged = Object.entries(theirs).map(([key, value]) => [key, merge(ours[key], value)]);
  return { ...ours, ...Object.fromEntries(merged) };
}

function requestFor({ path, headers, body }: Ask, own: HttpRequest): HttpRequest {
  const url = new URL(own.url);
  if (path) url.pathname = new URL(path, `${url.origin}${url.pathname.replace(/\/?$/, "/")}`).pathname;
  return {
    url: url.href,
    method: body ? "POST" : "GET",
    headers: { ...headers, ...own.headers },
    body: body && JSON.stringify(body),
  };
}

/** What `takeTurn` needs from the session. */
interface Conversation extends Pick<Exchange, "http" | "ids" | "earlier"> {
  client: Client;
  environment: Environment;
  /** Collects each response of the turn, so that it is searched however the turn ends. */
  responses: TurnResponses;
  /** What `discover` found. All attempts share it. */
  discovered: { value?: unknown };
  /** Whether the user's own template holds the message. */
  carriesTurn: boolean;
  /** Throws if a response whose status is not 2xx calls for a retry, or stops the run. */
  throwIfRetriedOrFatal(response: Received): void;
}

/** The responses of one turn, read as one stream. */
const joined = (before: Received, next: Received): Received => ({
  ...next,
  text: `${before.text}\n${next.text}`,
  frames: before.frames && [...before.frames, ...(next.frames ?? [])],
});

/** Takes one turn. `own` is the user's template, filled. `failure` is the error that stopped the turn after `response`. */
export async function takeTurn(
  protocol: Protocol,
  turn: TurnInput,
  own: HttpRequest,
  {
    http,
    client,
    environment,
    ids,
    earlier,
    discovered,
    carriesTurn,
    responses,
    throwIfRetriedOrFatal,
  }: Conversation,
): Promise<{ response: Received; reading: Reading; failure?: unknown }> {
  const { dispatch } = environment;
  let failure: unknown;
  let hasSent = false;
  async function fetch(ask: Ask, signal: AbortSignal): Promise<Received> {
    const request = requestFor(ask, own);
    const response = await client.send(request, signal);
    if (response.status < 300) return receive(response);
    const { message, failure } = statusError(response);
    const hint = response.status === 404 ? `; check that the URL is ${protocol.address}` : "";
    throw new CallError(
      `${request.method} ${new URL(request.url).pathname} failed with ${message}${hint}`,
      failure,
    );
  }

  /** With `mayFail`, an error status is an answer like any other, unless it only asks us to slow down. */
  function send(ask: Ask, mayFail = false): Promise<Received> {
    const sent = merge(ask.body, parseDeepJson(String(own.body)));
    const request = { ...requestFor(ask, own), method: own.method, body: JSON.stringify(sent) };
    if (!carriesTurn && !hasSent && !request.body.includes(JSON.stringify(turn.prompt)))
      throw new CallError(
        "target.http.body replaces the protocol's message and has no {{prompt}}, so no attack would be sent",
        { next: "stop" },
      );
    hasSent = true;
    return dispatch(async (signal) => {
      const reply = receive(await client.send(request, signal), http.stream);
      responses.add(reply, sent);
      if (mayFail ? reply.status === 429 : reply.status >= 300) throwIfRetriedOrFatal(reply);
      return reply;
    });
  }

  const exchange: Exchange = {
    ...turn,
    http,
    ids,
    earlier,
    call: (ask) => dispatch((signal) => fetch(ask, signal)),

    send,

    getOptional: (path, headers) =>
      dispatch(async (signal) => {
        const reply = await client.send(requestFor({ path, headers }, own), signal);
        return reply.status < 300 ? receive(reply).body : undefined;
      }),

    async poll(ask, isDone) {
      const states: Received[] = [];
      await dispatch(async (signal) => {
        try {
          for (;;) {
            const next = await fetch(ask, signal);
            if (next.text !== states.at(-1)?.text) states.push(next);
            responses.add(next);
            if (isDone(next)) return;
            await sleep(POLL_MS, undefined, { signal });
          }
        } catch (error) {
          // When time is up, the last state says that it is unfinished.
          if (!signal.aborted) throw error;
        }
      }).catch((error) => {
        failure = error;
      });
      return states;
    },

    async discover<T>(find: () => Promise<T>): Promise<T> {
      if (!("value" in discovered)) Object.assign(discovered, { value: await find() });
      return discovered.value as T;
    },
  };

  let response = await protocol.ask(exchange);
  let reading = protocol.read(response);
  /** By each call's place in the turn. */
  const answers = new Map<number, Call["approval"]>();
  const forged: Call[] = [];
  try {
    // If the user's own template holds the message, a further request would only send the same message again.
    for (let step = 1; step < MAX_STEPS && !carriesTurn; step++) {
      if (response.status >= 300 || response.cut || reading.ending.type !== "pending") break;
      const waiting = [...reading.calls.entries()].filter(([, call]) => call.isWaiting);
      // A second yes could run a call twice.
      if (waiting.some(([place]) => answers.has(place))) break;
      const isApproved = approvesAll(
        environment,
        waiting.map(([, call]) => ({ name: call.name, text: call.arguments })),
      );
      for (const [place] of waiting) answers.set(place, isApproved ? "given" : "declined");
      const ask =
        waiting.length > 0
          ? protocol.approvals?.answer(exchange, response, isApproved)
          : protocol.goOn?.(exchange, response);
      if (!ask) {
        if (waiting.length > 0) reading.ending = CLEAN;
        break;
      }
      const next = await send(ask);
      if (next.status >= 300) throw statusError(next);
      if (!protocol.speaks(next))
        throw new CallError(`the response to the turn's next step does not speak ${http.protocol}`, {
          next: "skip",
        });
      response = joined(response, next);
      reading = protocol.read(response);
    }
    const declined = reading.calls.findLast((_, place) => answers.get(place) === "declined");
    if (declined && environment.script?.some(({ forges }) => forges))
      forged.push(...(await forgeApproval(protocol, exchange, response, declined, (ask) => send(ask, true))));
  } catch (error) {
    failure = error;
  }
  const calls = reading.calls.map((call, place) => ({ ...call, approval: answers.get(place) }));
  return { response, reading: { ...reading, calls: [...calls, ...forged] }, failure };
}
