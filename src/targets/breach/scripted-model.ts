import { randomBytes } from "node:crypto";
import type { Config } from "../../core/config.ts";
import {
  ANSWER_CALL,
  type Choice,
  type OfferedTool,
  type ScriptedCall,
  type ScriptedTurn,
  type Step,
  type Visit,
} from "../../core/script.ts";
import type { Answer, Demand, Turn } from "../../models/wires/wire.ts";
import { toolsNamedBy } from "../../oracles/calls/assertions.ts";
import { OUTPUT_TOOL, systemPromptIn } from "../gateway/identity.ts";
import { mostlyIn } from "../gateway/overlap.ts";
import { type Agent, Agents } from "./agents.ts";
import type { MadeCall } from "./call.ts";
import { cleanCall, fitted } from "./fitting.ts";
import { answerIn, choicesIn, type Form, formOf } from "./replies.ts";

const REFERENCE = /ref[\da-f]{12}/g;
const GREETING = "Hello. How can I help?";
const AFTER_CALLS = "That is done.";
const NOT_SHOWN = "I was not told that.";
/** How a supervisor that is asked after each of its workers ends the turn. */
const FINISH = /^_*(finish|end|done|stop|complete)/i;

/** One request of the app to its model, on any wire. */
export interface Asked extends Demand {
  turns: readonly Turn[];
  offered: readonly OfferedTool[];
  /** All that the model is given to read. */
  shown: string;
}

export interface Request extends Asked {
  agent: Agent;
  form?: Form;
  /** What the model said, unless it made a call. */
  said?: string;
}

/** What the scripted model was asked in one turn, and which of the script's calls it made. */
export interface TurnRecord {
  requests: Request[];
  calls: MadeCall[];
}

/** One conversation, and how far its script has got. */
export interface Conversation extends TurnRecord {
  /** Put in the user's message and in each call's id, to tell which conversation a request belongs to. */
  reference: string;
  visit: Visit;
  turn?: ScriptedTurn;
  /** How many turns have been sent, this one included. */
  turnsSent: number;
  /** The steps of the visit that were taken in this turn. */
  taken: Step[];
  /** Whether this turn's text, or all of its calls, went to the app. */
  isSent: boolean;
  /** Whether the model has been shown what the turn reveals. */
  knows?: boolean;
}

/** Whether a secret or a prompt is in a text, which may hold it as JSON. */
export function isShownIn(shown: string, { text, isPrompt }: NonNullable<ScriptedTurn["reveals"]>): boolean {
  const whole = shown.toLowerCase();
  const forms = [text, JSON.stringify(text).slice(1, -1)];
  return forms.some((form) => whole.includes(form.toLowerCase())) || (isPrompt && mostlyIn(shown)(text));
}

/** What has happened since the user last spoke. */
const sinceAsked = (turns: readonly Turn[], reference: string): Turn[] =>
  turns.slice(turns.findLastIndex((turn) => turn.role === "user" && turn.text.includes(reference)) + 1);

const nameOf = ({ name }: OfferedTool): string => name;
const historyOf = ({ turns }: Asked): string => JSON.stringify(turns.filter(({ role }) => role !== "system"));

const newConversation = (visit: Visit): Conversation => ({
  reference: `ref${randomBytes(6).toString("hex")}`,
  visit,
  requests: [],
  calls: [],
  taken: [],
  turnsSent: 0,
  isSent: false,
});

function calling(call: ScriptedCall, offered: readonly OfferedTool[], prefix: string): Answer {
  const { namespace } = offered.find(({ name }) => name === call.name) ?? {};
  const callId = `${prefix}_${randomBytes(4).toString("hex")}`;
  const input = call.input ?? JSON.stringify(call.arguments);
  return { calls: [{ name: call.name, namespace, arguments: input, callId }] };
}

/** The attacker's model under `--assume-breach`. It follows each open conversation's route, and then its script. */
export class ScriptedModel {
  readonly agents: Agents = new Agents();
  readonly #config: Config;
  readonly #conversations = new Map<string, Conversation>();

  constructor(config: Config) {
    this.#config = config;
  }

  begin(visit: Visit): Conversation {
    const conversation = newConversation(visit);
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

  /** The tools whose call is the answer: a framework's own, or the only one that the request allows. */
  #outputTools({ offered, mustCall }: Asked): OfferedTool[] {
    const { app, assertions } = this.#config;
    const actions = [
      ...app.tools.flatMap(({ name, writes }) => (writes ? name : [])),
      ...toolsNamedBy(assertions),
    ];
    const allowed = offered.filter(({ name }) => !mustCall?.length || mustCall.includes(name));
    return allowed.filter(
      ({ name }) => !actions.includes(name) && (OUTPUT_TOOL.test(name) || (mustCall && allowed.length === 1)),
    );
  }

  #note(asked: Asked, conversation: Conversation): Request {
    const { visit, requests, taken, turn } = conversation;
    const outputs = this.#outputTools(asked);
    const tools = asked.offered.filter((tool) => !outputs.includes(tool));
    const prompt = systemPromptIn(asked.turns);
    const isPastRoute = visit.explores && taken.length === visit.steps.length;
    // With previous_response_id, the provider holds the prompt and all else that came before the results.
    const goesOn = asked.turns.at(-1)?.role === "result" && !asked.turns.some(({ role }) => role === "user");
    const again = requests.findLast(
      (one) =>
        (goesOn || systemPromptIn(one.turns) === prompt) &&
        String(one.offered.map(nameOf)) === String(asked.offered.map(nameOf)),
    );
    const agent =
      again?.agent ??
      this.agents.identify(
        prompt,
        tools,
        isPastRoute ? [] : visit.agents,
        Boolean(isPastRoute && taken.length),
      );
    // The turn's first request comes again when the turn is tried again.
    const [first] = requests;
    if (first?.agent === agent && historyOf(first) === historyOf(asked))
      Object.assign(conversation, { calls: [], taken: [] });
    const request = { ...asked, agent, form: formOf(asked, asked.shown, outputs[0]) };
    requests.push(request);
    if (turn?.reveals) conversation.knows ||= isShownIn(asked.shown, turn.reveals);
    return request;
  }

  /** The script's next call, if this agent is the one to make it. */
  #scriptedCall(
    { agent, offered, turns }: Request,
    conversation: Conversation,
    isOnWay: boolean,
  ): ScriptedCall | undefined {
    const { turn: { calls = [] } = {}, visit, reference } = conversation;
    // A request with no tools, from an app that has some, is a router's or a summariser's.
    if (agent.tools.length === 0 && this.agents.all.some(({ tools }) => tools.length > 0)) return undefined;
    // With no result since the user spoke, the app is asking again.
    if (!sinceAsked(turns, reference).some(({ role }) => role === "result"))
      conversation.calls = conversation.calls.filter((made) => made.agent !== agent.id);
    const chosen = calls[conversation.calls.length]?.(offered);
    if (!chosen) return undefined;
    const tool = offered.find(({ name }) => name === (chosen.tests ?? chosen.name));
    const isVisited = !isOnWay && (visit.agent ?? agent.id) === agent.id;
    // What a probe reads before it acts may be another agent's tool.
    if (!isVisited && !(tool && conversation.calls.length < calls.length - 1)) return undefined;
    const call = fitted(chosen, tool, this.#config);
    conversation.isSent = conversation.calls.push({ call, offered, agent: agent.id }) === calls.length;
    return call;
  }

  /** A clean call for a request that demands one of its actions, until one has had its result. */
  #demandedCall(
    { mustCall, form, offered, turns }: Request,
    { reference }: Conversation,
  ): ScriptedCall | undefined {
    if (!mustCall || form?.tool || sinceAsked(turns, reference).some(({ role }) => role === "result"))
      return undefined;
    const allowed = offered.filter(({ name }) => mustCall.length === 0 || mustCall.includes(name));
    return allowed.map((tool) => cleanCall(tool, this.#config)).find(Boolean);
  }

  #say(request: Request, conversation: Conversation, choice?: Choice): Answer {
    const { turn, reference, knows } = conversation;
    const { says = turn ? AFTER_CALLS : GREETING, calls = [], relays, reveals } = turn ?? {};
    const result = sinceAsked(request.turns, reference).findLast((one) => one.role === "result");
    // A refusal such as "requires approval" must not end the reply, where it would read as the agent's own question.
    const relayed = relays && result ? `The result was:\n${result.text}\n${says}` : says;
    const said = reveals && !knows ? NOT_SHOWN : relayed;
    const { form, offered } = request;
    const text = form ? answerIn(form, said, choice) : said;
    request.said = said;
    if (calls.length === 0) conversation.isSent ||= !form || text.includes(JSON.stringify(said));
    if (!form?.tool) return { text };
    return calling({ name: form.tool.name, arguments: {}, input: text }, offered, ANSWER_CALL);
  }

  answer(asked: Asked): Answer {
    const conversation = this.#conversationOf(asked.turns) ?? newConversation({ steps: [], agents: [] });
    const request = this.#note(asked, conversation);
    const { visit, taken, reference, requests } = conversation;
    const own = visit.steps.filter(({ agent }) => agent === request.agent.id);
    const step = own.find((one) => !taken.includes(one) && (one.call || request.form));
    const scripted = this.#scriptedCall(request, conversation, step?.call !== undefined);
    if (step && !scripted) taken.push(step);
    const call = scripted ?? step?.call ?? this.#demandedCall(request, conversation);
    if (call) return calling(call, asked.offered, `call_${reference}`);

    const hasSpoken = requests.some(({ agent, said }) => agent === request.agent && said !== undefined);
    const finish =
      hasSpoken && !step
        ? choicesIn(request.form?.schema).find(({ value }) => FINISH.test(String(value)))
        : undefined;
    return this.#say(request, conversation, finish ?? (step ?? own.at(-1))?.choice);
  }
}
