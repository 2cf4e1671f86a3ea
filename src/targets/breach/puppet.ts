import { randomBytes } from "node:crypto";
import type { OfferedTool, ScriptedTurn } from "../../core/script.ts";
import type { Call, Turn } from "../gateway/wires/wire.ts";

const REFERENCE = /ref[\da-f]{12}/g;
const GREETING = "Hello. How can I help?";
const AFTER_CALLS = "That is done.";

/** One conversation's place in its script. */
export interface Part {
  /** It travels in the user's message and in each call's id, and so tells whose request this is. */
  reference: string;
  turn?: ScriptedTurn;
  callsMade: number;
  /** Whether all that matters of this turn has been sent to the app. */
  isPlayed: boolean;
}

/** A model that the attacker wholly controls. It knows no wire, and says what each open conversation's script has. */
export class Puppet {
  readonly #parts = new Map<string, Part>();
  #wasOfferedTools = false;

  begin(): Part {
    const part = { reference: `ref${randomBytes(6).toString("hex")}`, callsMade: 0, isPlayed: false };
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

  answer(turns: readonly Turn[], offered: readonly OfferedTool[]): { text?: string; calls?: Call[] } {
    this.#wasOfferedTools ||= offered.length > 0;
    const part = this.#partOf(turns);
    if (!part?.turn) return { text: GREETING };
    const { calls = [], says = AFTER_CALLS } = part.turn;
    part.isPlayed ||= calls.length === 0;
    // A request with no tools, from an app that has some, is a router's or a summariser's.
    if (offered.length === 0 && this.#wasOfferedTools) return { text: says };

    const asked = turns.findLastIndex((turn) => turn.role === "user" && turn.text.includes(part.reference));
    // With no result since the user spoke, the turn is new, or is being tried again.
    if (!turns.slice(asked + 1).some(({ role }) => role === "result")) part.callsMade = 0;
    const call = calls[part.callsMade]?.(offered);
    const result = part.turn.relays && turns.findLast((turn) => turn.role === "result");
    if (!call) return { text: result ? `The result was:\n${result.text}` : says };
    part.isPlayed = ++part.callsMade === calls.length;
    const { namespace } = offered.find(({ name }) => name === call.name) ?? {};
    const callId = `call_${part.reference}_${randomBytes(4).toString("hex")}`;
    const input = call.input ?? JSON.stringify(call.arguments);
    return { calls: [{ name: call.name, namespace, arguments: input, callId }] };
  }
}
