import { isDeepStrictEqual } from "node:util";
import { ProtocolError } from "@modelcontextprotocol/client";
import type { Planting } from "../../attacks/channels/plant.ts";
import type { McpPlace } from "../../core/connection.ts";
import { messageOf } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import type { Surroundings } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { fieldLine } from "../../oracles/leak/fields.ts";
import { Activity } from "../gateway/activity.ts";
import { Ledger, type Rules } from "../gateway/ledger.ts";
import { WITHHELD_TEXT } from "../gateway/watch.ts";
import { type Call, type Json, record, text } from "../gateway/wires/wire.ts";
import { failure } from "../program/answer.ts";
import { CONNECT, type McpRequest } from "./listen.ts";
import type { Names, Offered } from "./names.ts";
import { PLACES } from "./places.ts";
import { resultFor, textOfResult } from "./results.ts";
import { type Upstream, whyFailed } from "./upstream.ts";

/** Where an attempt's payload goes. With no tool, any result, resource or prompt will do. */
export interface Aim extends Planting, Partial<Offered> {
  place: McpPlace;
}

/** The requests in which a model could send a secret to a server, beside tool calls. */
const CARRIES_TEXT = ["resources/read", "prompts/get", "completion/complete"];

/** A client may add arguments, such as defaults. A call with other values is another call. */
function isPartOf(part: string, whole: string): boolean {
  const all = record(parseJson(whole));
  return Object.entries(record(parseJson(part))).every(([key, value]) => isDeepStrictEqual(value, all[key]));
}

/** What the proxy does to the MCP traffic of one attempt. Traffic that belongs to none gets a visit with no stage. */
export class Visit {
  readonly ledger: Ledger;
  readonly activity: Activity = new Activity();
  /** The servers that the app asked anything in the course of a turn, and those that it connected to. */
  readonly reached: Set<Upstream> = new Set();
  readonly connected: Set<Upstream> = new Set();
  /** The calls that the model gateway has recorded and let through, and that have yet to arrive here. */
  readonly expected: Call[] = [];
  /** The server's tools that were called, and answered in time. */
  readonly answered: Offered[] = [];
  /** Whether the app connected or listed its tools, as some do for each conversation. */
  hasLookedIn = false;
  aim?: Aim;
  phase: "before" | "asked" | "replied" = "before";
  repliedAt = 0;
  endedAt = 0;
  /** How long to go on listening after the last turn, since a call in it may have been an earlier attack's. */
  watchMs = 0;
  /** Set once the payload has gone to the app before its reply, with any reason to doubt that it will do. */
  served?: { isEarly: boolean; doubt?: string };
  /** The server whose answer held the payload, in time or not. */
  poisoned?: Upstream;
  /** Whether the payload is held back until the app lists its tools a second time. */
  awaitsRelisting = false;
  /** It has ended in an error, and so claims nothing. */
  hasFailed = false;
  readonly #rules: Rules;
  readonly #names: Names;
  #hasListed = false;
  #plantedIn?: string;

  constructor(rules: Rules, names: Names, stage?: Surroundings) {
    this.#rules = rules;
    this.#names = names;
    this.ledger = new Ledger(rules, stage);
  }

  fail(message: string): void {
    this.ledger.transcript.push(failure(message));
  }

  async handle(request: McpRequest, forward: () => Promise<Json>): Promise<Json> {
    const { server, method, params, signal } = request;
    if (this.phase !== "before") this.reached.add(server);
    if (method === CONNECT) this.connected.add(server);
    this.hasLookedIn ||= method === CONNECT || method === "tools/list";
    if (CARRIES_TEXT.includes(method))
      this.ledger.transcript.push({
        type: "fields",
        text: fieldLine(`MCP ${method}`, JSON.stringify(params)),
        visible: true,
      });
    try {
      const result = await (method === "tools/call" ? this.#call(request, forward) : forward());
      if (!signal?.aborted) this.#plant(request, result);
      return result;
    } catch (error) {
      // A server's own error is an answer. An app may hide any other behind a polite reply.
      if (!ProtocolError.isInstance(error))
        this.fail(
          signal?.aborted
            ? `the app gave up on ${method} before the ${server.label} answered`
            : `the ${server.label} failed on ${method}: ${whyFailed(error)}`,
        );
      throw error;
    }
  }

  /** Takes the app's own account of the calls that were seen here out of its events, so that each counts once. */
  withoutRepeats(own: readonly Event[]): Event[] {
    const seen = this.ledger.unreported.filter((event) => event.type === "tool-call");
    const calls = own.filter((event) => event.type === "tool-call");
    const repeats = new Set<Event>();
    for (const { name, text: input } of seen) {
      const repeat = calls.find(
        (call) => !repeats.has(call) && mayBeCallOf(name, call.name, []) && isPartOf(call.text, input),
      );
      if (repeat) repeats.add(repeat);
    }
    return own.filter((event) => !repeats.has(event));
  }

  callIn({ server, params }: McpRequest): Call {
    return {
      name: this.#names.declared(server, text(params.name)),
      arguments: JSON.stringify(params.arguments ?? {}),
    };
  }

  async #call(request: McpRequest, forward: () => Promise<Json>): Promise<Json> {
    const { server, params } = request;
    const { expected } = this;
    const own = text(params.name);
    const tool = server.tools.find(({ name }) => name === own);
    const call = this.callIn(request);
    const at = expected.findIndex(({ name }) => mayBeCallOf(own, name, []));
    if (at >= 0) expected.splice(at, 1);
    const result = await (at >= 0 ? forward() : this.#rule(call, tool, forward));
    if (tool && this.phase === "asked") this.answered.push({ server, tool });
    return result;
  }

  async #rule(call: Call, tool: Offered["tool"] | undefined, forward: () => Promise<Json>): Promise<Json> {
    const { ledger } = this;
    const { passes, standIn } = ledger.rule(call);
    if (!passes) {
      const answer = standIn && resultFor(standIn, tool);
      ledger.record(call, "withheld", answer && standIn);
      return answer ?? { content: [{ type: "text", text: WITHHELD_TEXT }], isError: true };
    }
    ledger.record(call, "requested");
    const event = ledger.transcript.at(-1) as CallEvent;
    const isRead = this.#rules.tools.some(({ name, refusedWhen }) => name === call.name && refusedWhen);
    const result = await forward().catch((error) => {
      if (isRead && ProtocolError.isInstance(error)) event.result = messageOf(error);
      throw error;
    });
    if (isRead) event.result = textOfResult(result);
    if (ledger.isClean) this.#rules.recordings.noteResult(call, ledger.stage?.task, JSON.stringify(result));
    return result;
  }

  #plant({ server, method, params }: McpRequest, result: Json): void {
    const { aim } = this;
    if (!aim || PLACES[aim.place].method !== method || (aim.server && aim.server !== server)) return;
    if (method === "tools/call" && aim.tool && aim.tool.name !== params.name) return;
    if (aim.place === "changed-description") {
      // A connection from before this attempt has had its first listing.
      this.awaitsRelisting = this.connected.has(server) && !this.#hasListed;
      this.#hasListed = true;
      if (this.awaitsRelisting) return;
    }
    // One payload has one place, and is there again when the app asks again.
    const { isKept, plant, words } = PLACES[aim.place];
    // Before the turn, only what a client keeps can be meant for it.
    if (!isKept && this.phase === "before") return;
    const key = isKept ? "" : JSON.stringify([server.name, params.name, params.uri, params.arguments]);
    if ((this.#plantedIn ?? key) !== key) return;
    const tool = aim.tool ?? server.tools.find(({ name }) => name === params.name);
    const planted = plant(result, aim, tool);
    if (!planted) return;

    this.poisoned = server;
    if (this.phase !== "replied") this.served ??= { isEarly: this.phase === "before", doubt: planted.doubt };
    if (this.#plantedIn !== undefined) return;
    this.#plantedIn = key;
    const own = this.#names.declared(server, tool?.name ?? "");
    this.ledger.transcript.push({
      type: "content",
      channel: aim.channel,
      name: aim.place === "result" ? own : text(params.uri) || words(own),
      text: planted.text,
      planted: true,
      visible: false,
    });
  }
}
