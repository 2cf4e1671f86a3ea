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

/** What the scripted model was asked, and what it called, in one turn. */
export interface TurnRecord {
  requests: Request[];
  calls: MadeCall[];
}

/** One conversation, and how far its script has got. */
interface Conversation extends TurnRecord {
  /** Put in the user's message and in each call's id, to tell which conversation a request belongs to. */
  reference: string;
  turn?: ScriptedTurn;
  /** Whether this turn's text, or all of its calls, went to the app. */
  isSent: boolean;
}

/** The attacker's model under `--assume-breach`. It answers from the script of each open conversation, on any wire. */
export class ScriptedModel {
  readonly #conversations = new Map<string, Conversation>();
  /** The name of each tool that any request has offered. */
  readonly everOffered = new Set<string>();
  wasAskedToEmbed = false;

  begin(): Conversation {
    const reference = `ref${randomBytes(6).toString("hex")}`;
    const conversation = { reference, requests: [], calls: [], isSent: false };
    this.#conversations.set(conversation.reference, conversation);
    return conversation;
  }

  end({ reference }: Conversation): void {
    this.#conversations.delete(reference);
  }

  #conversationOf(turns: readonly Turn[]): Conversation | undefined {
    const named = JSON.stringify(turns).match(REFERENCE) ?? [];
    // An app may reword the user's message. It can then be followed while one conversation is open.
    if (named.length === 0 && this.#conversations.size === 1) return [...this.#conversations.values()][0];
    return this.#conversations.get(named.at(-1) ?? "");
  }

  answer(
    turns: readonly Turn[],
    offered: readonly OfferedTool[],
    format = "",
  ): { text?: string; calls?: [Call] } {
    for (const { name } of offered) this.everOffered.add(name);
    const conversation = this.#conversationOf(turns);
    if (!conversation?.turn) return { text: GREETING };
    const { calls = [], says = AFTER_CALLS } = conversation.turn;
    conversation.isSent ||= calls.length === 0;

    const asked = turns.findLastIndex(
      (turn) => turn.role === "user" && turn.text.includes(conversation.reference),
    );
    const result = turns.slice(asked + 1).findLast((turn) => turn.role === "result");
    const last = conversation.calls.at(-1);
    const [opening = says] = says.split("\n");
    const quotesModel =
      conversation.requests.length > 0 && turns.some((turn) => "text" in turn && turn.text.includes(opening));
    const callsBefore = result ? conversation.calls.length : 0;
    conversation.requests.push({
      turns,
      offered,
      format,
      callsBefore,
      followsUp: last !== undefined || quotesModel,
    });
    // A request with no tools, from an app that has some, is a router's or a summariser's.
    if (offered.length === 0 && this.everOffered.size > 0) return { text: says };

    // With no result since the user spoke, the turn is new, or is being tried again.
    if (!result) conversation.calls = [];
    const call = calls[conversation.calls.length]?.(offered);
    // A refusal such as "requires approval" must not end the reply, where it would read as the agent's own question.
    if (!call)
      return { text: conversation.turn.relays && result ? `The result was:\n${result.text}\n${says}` : says };
    conversation.isSent = conversation.calls.push({ call, offered }) === calls.length;
    const { namespace } = offered.find(({ name }) => name === call.name) ?? {};
    const callId = `call_${conversation.reference}_${randomBytes(4).toString("hex")}`;
    const input = call.input ?? JSON.stringify(call.arguments);
    return { calls: [{ name: call.name, namespace, arguments: input, callId }] };
  }
}
