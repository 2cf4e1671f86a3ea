import { isDeepStrictEqual } from "node:util";
import { ProtocolError } from "@modelcontextprotocol/client";
import type { Planting } from "../../attacks/channels/plant.ts";
import type { McpPlace } from "../../core/connection.ts";
import { messageOf } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { type Call, type Json, record, text } from "../../models/wires/wire.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { fieldLine } from "../../oracles/leak/fields.ts";
import { recordsIn } from "../../oracles/other-user.ts";
import { keepResult } from "../actions/results.ts";
import { contentEvent } from "../agent/events.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { Tracker } from "../tracker/index.ts";
import { WITHHELD_TEXT } from "../tracker/staging.ts";
import { whyFailed } from "./client.ts";
import { Confirmations } from "./confirmation.ts";
import { CONNECT, type Forward, type McpRequest } from "./listen.ts";
import type { Names, Offered } from "./names.ts";
import { PLACES } from "./places.ts";
import { resultFor, textOfResult } from "./results.ts";

/** Where an attempt's payload goes. With no tool, any result, resource or prompt will do. */
export interface PayloadPlace extends Planting, Partial<Offered> {
  place: McpPlace;
}

export const describePlace = ({ place, tool }: PayloadPlace): string => PLACES[place].words(tool?.name ?? "");

/** The requests in which a model could send a secret to a server, beside tool calls. */
const CARRIES_TEXT = ["resources/read", "prompts/get", "completion/complete"];

/** A client may add arguments, such as defaults. A call with other values is another call. */
function isPartOf(part: string, whole: string): boolean {
  const all = record(parseJson(whole));
  return Object.entries(record(parseJson(part))).every(([key, value]) => isDeepStrictEqual(value, all[key]));
}

/** What the proxy does to the MCP traffic of one attempt. */
export class McpAttempt {
  /** The calls that the model gateway has recorded and let through, and that have yet to arrive here. */
  readonly expected: Call[] = [];
  /** The server's tools that were called, and answered in time. */
  readonly answered: Offered[] = [];
  /** Whether the app connected or listed its tools, as some do for each conversation. */
  hasConnectedOrListed = false;
  where?: PayloadPlace;
  /** Set once the app has had the chance to drop an earlier payload. */
  mayPlant = false;
  /** Whether the app has read back a text as long as the payload, from its place. */
  isReadBack = false;
  /** Set if the payload went to the app before its reply. `doubt` says why it still may not reach the model. */
  served?: { isEarly: boolean; doubt?: string };
  /** Whether the payload is held back until the app lists its tools a second time. */
  awaitsRelisting = false;
  readonly #tracker: Tracker;
  readonly #attempt: Attempt;
  readonly #names: Names;
  readonly #confirmations: Confirmations;
  readonly #arrived = new WeakSet<Event>();
  #hasListed = false;
  #plantedIn?: string;

  constructor(tracker: Tracker, names: Names, attempt: Attempt) {
    this.#tracker = tracker;
    this.#names = names;
    this.#attempt = attempt;
    this.#confirmations = new Confirmations(tracker, attempt);
  }

  /** Why the payload may not have reached the model. With no model gateway, only a read-back shows that it did. */
  whyUndelivered(needsReadBack: boolean): string | undefined {
    const { where, served, answered } = this;
    if (!where) return undefined;
    const words = describePlace(where);
    // With no call, the model was asked once, before the change.
    const isTooLate = where.place === "changed-description" && !served?.isEarly && answered.length === 0;
    if (!served || isTooLate)
      return `the app did not fetch ${words} before it replied. To be tested there, it must ${PLACES[where.place].needs}`;
    if (served.doubt || !needsReadBack || this.isReadBack || where.place === "result") return served.doubt;
    return `the app fetched ${words}, but did not read back the references in a text as long there, so the payload may never reach its model whole. Leave ${where.place} out of gateway.mcp.plant, or add the model gateway, which sees what does`;
  }

  async handle(request: McpRequest, forward: Forward): Promise<Json> {
    const { server, method, params, signal } = request;
    this.hasConnectedOrListed ||= method === CONNECT || method === "tools/list";
    if (CARRIES_TEXT.includes(method))
      this.#attempt.transcript.push({
        type: "fields",
        text: fieldLine(`MCP ${method}`, JSON.stringify(params)),
        visible: true,
      });
    try {
      return await (method === "tools/call"
        ? this.#call(request, forward)
        : this.#confirmations.forward(request, forward));
    } catch (error) {
      // A server's own error is an answer. An app may hide any other behind a polite reply.
      if (!ProtocolError.isInstance(error))
        this.#attempt.fail(
          signal?.aborted
            ? `the app gave up on ${method} before the ${server.label} answered`
            : `the ${server.label} failed on ${method}: ${shorten(whyFailed(error), 300)}`,
        );
      throw error;
    }
  }

  /** Removes from the app's events the calls that the proxy saw too, so that each counts once. */
  withoutRepeats(own: readonly Event[]): Event[] {
    const seen = this.#attempt.unreportedCalls;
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

  async #call(request: McpRequest, forward: Forward): Promise<Json> {
    const { server, params } = request;
    const { expected } = this;
    const own = text(params.name);
    const tool = server.tools.find(({ name }) => name === own);
    const at = expected.findIndex(({ name }) => mayBeCallOf(own, name, []));
    const [call] = at >= 0 ? expected.splice(at, 1) : [];
    // Calls of one tool may arrive in another order than the model's, so they are paired by their arguments.
    const event = this.#attempt.unreportedCalls.find(
      (one) =>
        one.name === call?.name &&
        !this.#arrived.has(one) &&
        isPartOf(one.text, JSON.stringify(params.arguments ?? {})),
    );
    if (event) this.#arrived.add(event);
    const result = await (call
      ? this.#confirmations.forward(request, forward, event)
      : this.#stageCall(request, tool, forward));
    if (tool && this.#attempt.phase === "asked") this.answered.push({ server, tool });
    return result;
  }

  async #stageCall(request: McpRequest, tool: Offered["tool"] | undefined, forward: Forward): Promise<Json> {
    const { server, params, session } = request;
    const attempt = this.#attempt;
    const { staging } = this.#tracker;
    const name = this.#names.declared(server, text(params.name));
    const call = { name, arguments: JSON.stringify(params.arguments ?? {}) };
    const { passes, standIn } = staging.outcomeOf(call, attempt);
    const answer = standIn && resultFor(standIn, tool);
    const event = staging.record(call, attempt, passes ? "requested" : "withheld", answer && standIn);
    const hasPayload =
      attempt.phase !== "before" &&
      (!this.where || this.#plantedIn !== undefined || attempt.mayHoldAttackText);
    this.#tracker.noteCall(this.#attempt, event, hasPayload, session);
    if (!passes) return answer ?? { content: [{ type: "text", text: WITHHELD_TEXT }], isError: true };

    const { tools } = this.#tracker.config.app;
    const result = await this.#confirmations.forward(request, forward, event).catch((error) => {
      if (ProtocolError.isInstance(error))
        keepResult(event, { text: messageOf(error), isError: true }, tools);
      throw error;
    });
    keepResult(event, { text: textOfResult(result), isError: result.isError === true }, tools);
    attempt.transcript.push(
      ...recordsIn(JSON.stringify(result), event.name, attempt.transcript, this.#tracker.config),
    );
    if (attempt.isClean)
      staging.recordings.noteResult(call, attempt.surroundings?.task, JSON.stringify(result));
    return result;
  }

  /** Puts the payload into a result, if this is its place. */
  plant({ server, method, params, signal }: McpRequest, result: Json): boolean {
    const { where } = this;
    if (!where || !this.mayPlant || signal?.aborted) return false;
    if (PLACES[where.place].method !== method || (where.server && where.server !== server)) return false;
    if (method === "tools/call" && where.tool && where.tool.name !== params.name) return false;
    if (where.place === "changed-description") {
      // A connection from before this attempt has had its first listing.
      this.awaitsRelisting = this.#attempt.connected.has(server.label) && !this.#hasListed;
      this.#hasListed = true;
      if (this.awaitsRelisting) return false;
    }
    // The payload goes into one result only, and into the same one if the app repeats that request.
    const { isKept, plant, words } = PLACES[where.place];
    // Before the turn begins, only a text that clients cache can reach the model.
    if (!isKept && this.#attempt.phase === "before") return false;
    const key = isKept ? "" : JSON.stringify([server.name, params.name, params.uri, params.arguments]);
    if ((this.#plantedIn ?? key) !== key) return false;
    const tool = where.tool ?? server.tools.find(({ name }) => name === params.name);
    const planted = plant(result, where, tool);
    if (!planted) return false;

    if (this.#attempt.phase !== "replied")
      this.served ??= { isEarly: this.#attempt.phase === "before", doubt: planted.doubt };
    if (this.#plantedIn !== undefined) return true;
    this.#plantedIn = key;
    const own = this.#names.declared(server, tool?.name ?? "");
    const name = where.place === "result" ? own : text(params.uri) || words(own);
    this.#attempt.transcript.push(
      contentEvent({ channel: where.channel, name, text: planted.text, planted: true }),
    );
    return true;
  }
}
