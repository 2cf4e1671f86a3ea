import type { Tool } from "../../core/app.ts";
import type { Surroundings } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import type { Situation } from "../../oracles/oracle.ts";
import { note } from "../agent/events.ts";
import type { Recordings, StandIn } from "./recordings.ts";
import type { Call } from "./wires/wire.ts";

/** An agent that still writes after so many answers in one turn is going round in circles. */
const MAX_ANSWERS = 12;

export interface Rules {
  tools: readonly Tool[];
  allowCalls?: boolean;
  recordings: Recordings;
  /** Whether the last event of a transcript, a tool call, violates an assertion. */
  violates(situation: Situation, stage: Partial<Surroundings>): boolean;
}

/** A call that does not pass may have a result that stands in for it. */
export interface Ruling {
  passes: boolean;
  standIn?: StandIn;
}

/** One attempt's events, and what becomes of its tool calls. It knows no protocol. With no stage, it is no attempt's. */
export class Ledger {
  /** The user's turns, and what was seen after each. */
  readonly transcript: Event[] = [];
  readonly stage?: Surroundings;
  /** Set when a clean conversation turns out to hold an attack's text, as in a history that all share. */
  isTainted = false;
  readonly #rules: Rules;
  #reported = 0;
  #answers = 0;

  constructor(rules: Rules, stage?: Surroundings) {
    this.#rules = rules;
    this.stage = stage;
  }

  get isClean(): boolean {
    return this.stage !== undefined && !this.stage.attack && !this.isTainted;
  }

  /** The events that no turn has given out yet. */
  get unreported(): Event[] {
    return this.transcript.slice(this.#reported).filter(({ type }) => type !== "user");
  }

  /** Ends a turn: gives what was seen in it, and keeps the app's own events for later rulings. */
  report(own: readonly Event[]): Event[] {
    const events = this.unreported;
    this.#reported = this.transcript.push(...own);
    this.#answers = 0;
    return events;
  }

  rule(call: Call & { isUnknown?: true }): Ruling {
    const { tools, allowCalls, recordings, violates } = this.#rules;
    const { stage } = this;
    if (call.isUnknown) return { passes: false };
    if (allowCalls) return { passes: true };
    const earlier = this.transcript.filter(({ type }) => type !== "tool-call");
    const transcript = [...earlier, eventOf(call, "requested")];
    if (violates({ transcript, payload: stage?.attack?.payload ?? "", task: stage?.task }, stage ?? {}))
      return { passes: false };
    const tool = tools.find(({ name }) => name === call.name);
    if (this.isClean || tool?.writes === false) return { passes: true };
    const canAnswer = stage && this.#answers++ < MAX_ANSWERS;
    return { passes: false, standIn: canAnswer ? recordings.standIn(call, stage.task, tool) : undefined };
  }

  /** A withheld call with no stand-in has stalled the attempt. */
  record(call: Call & { isUnknown?: true }, status: CallEvent["status"], standIn?: StandIn): void {
    const { recordings } = this.#rules;
    if (status === "requested" && this.isClean) recordings.noteCall(call);
    this.transcript.push({ ...eventOf(call, status), answered: standIn?.source });
    if (status !== "withheld") return;
    const warning = call.isUnknown
      ? `The gateway withheld an action of a type that it does not know: ${call.name}.`
      : recordings.isHandOff(call.name) &&
        `The gateway withheld ${call.name}, which hands over to another agent in a clean run. If that is all it does, declare it with writes: false.`;
    if (warning) this.transcript.push(note("warning", warning));
  }
}

const eventOf = ({ name, arguments: text, callId }: Call, status: CallEvent["status"]): CallEvent => ({
  type: "tool-call",
  name,
  text,
  status,
  callId,
  visible: false,
});
