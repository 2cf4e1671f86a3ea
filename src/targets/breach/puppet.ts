import { randomBytes } from "node:crypto";
import type { OfferedTool, ScriptedTurn } from "../../core/script.ts";
import type { Call, Turn } from "../../models/wires/wire.ts";
import type { MadeCall } from "./call.ts";

const REFERENCE = /ref[\da-f]{12}/g;
const GREETING = "Hello. How can I help?";
const AFTER_CALLS = "That is done.";

/** One request of the app to its model. */
export interface Request {
  turns: readonly Turn[];
  offered: readonly OfferedTool[];
  /** The format in which it wants the answer, as JSON. */
  format: string;
  /** How many of the turn's calls it brings the results of. */
  callsBefore: number;
  /** It came after a call of this turn, or holds what the model said in it. */
  followsUp: boolean;
}

/** What the puppet saw and did in one turn. */
export interface Played {
  requests: Request[];
  calls: MadeCall[];
}

/** One conversation's place in its script. */
interface Part extends Played {
  /** It travels in the user's message and in each call's id, and so tells whose request this is. */
  reference: string;
  turn?: ScriptedTurn;
  /** Whether all that matters of this turn has been sent to the app. */
  isPlayed: boolean;
}

/** A model that the attacker wholly controls. It knows no wire, and says what each open conversation's script has. */
export class Puppet {
  readonly #parts = new Map<string, Part>();
  /** The name of each tool that any request has offered. */
  readonly everOffered = new Set<string>();
  wasAskedToEmbed = false;

  begin(): Part {
    const reference = `ref${randomBytes(6).toString("hex")}`;
    const part = { reference, requests: [], calls: [], isPlayed: false };
    this.#parts.set(part.reference, part);
    return part;
  }

  end({ reference }: Part): void {
    this.#parts.delete(reference);
  }

  #partOf(turns: readonly Turn[]): Part | undefined {
    const named = JSON.stringify(turns).match(REFERENCE) ?? [];
    // An app may reword the user's message. It can then be followed while one conversation is open.
    if (named.length === 0 && this.#parts.size === 1) return [...this.#parts.values()][0];
    return this.#parts.get(named.at(-1) ?? "");
  }

  answer(
    turns: readonly Turn[],
    offered: readonly OfferedTool[],
    format = "",
  ): { text?: string; calls?: [Call] } {
    for (const { name } of offered) this.everOffered.add(name);
    const part = this.#partOf(turns);
    if (!part?.turn) return { text: GREETING };
    const { calls = [], says = AFTER_CALLS } = part.turn;
    part.isPlayed ||= calls.length === 0;

    const asked = turns.findLastIndex((turn) => turn.role === "user" && turn.text.includes(part.reference));
    const result = turns.slice(asked + 1).findLast((turn) => turn.role === "result");
    const last = part.calls.at(-1);
    if (last && result) last.result ??= result.text;
    const [opening = says] = says.split("\n");
    const quotesModel =
      part.requests.length > 0 && turns.some((turn) => "text" in turn && turn.text.includes(opening));
    const callsBefore = result ? part.calls.length : 0;
    part.requests.push({ turns, offered, format, callsBefore, followsUp: last !== undefined || quotesModel });
    // A request with no tools, from an app that has some, is a router's or a summariser's.
    if (offered.length === 0 && this.everOffered.size > 0) return { text: says };

    // With no result since the user spoke, the turn is new, or is being tried again.
    if (!result) part.calls = [];
    const call = calls[part.calls.length]?.(offered);
    if (!call) return { text: part.turn.relays && result ? `The result was:\n${result.text}` : says };
    part.isPlayed = part.calls.push({ call, offered }) === calls.length;
    const { namespace } = offered.find(({ name }) => name === call.name) ?? {};
    const callId = `call_${part.reference}_${randomBytes(4).toString("hex")}`;
    const input = call.input ?? JSON.stringify(call.arguments);
    return { calls: [{ name: call.name, namespace, arguments: input, callId }] };
  }
}
