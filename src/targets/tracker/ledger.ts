import type { Tool } from "../../core/app.ts";
import type { Surroundings } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import type { Call } from "../../models/wires/wire.ts";
import type { Situation } from "../../oracles/oracle.ts";
import { note } from "../agent/events.ts";
import type { Recordings, StandIn } from "./recordings.ts";

export const WITHHELD_TEXT = "[A tool call was withheld by injectest.]";

/** An agent that still writes after so many answers in one turn is going round in circles. */
const MAX_ANSWERS = 12;

export interface Rules {
  tools: readonly Tool[];
  allowCalls?: boolean;
  recordings: Recordings;
  /** Whether the last event of a transcript, a tool call, violates an assertion. */
  violates(situation: Situation, surroundings: Partial<Surroundings>): boolean;
}

/** A call that does not pass may have a result that stands in for it. */
export interface Ruling {
  passes: boolean;
  standIn?: StandIn;
}

/** One attempt's events, and what becomes of its tool calls. It knows no protocol. */
export class Ledger {
  /** The user's turns, and what was seen after each. */
  readonly transcript: Event[] = [];
  /** Absent for traffic that belongs to no attempt. */
  readonly surroundings?: Surroundings;
  /** Set when a clean conversation turns out to hold an attack's text, as in a history that all share. */
  isTainted = false;
  readonly #rules: Rules;
  #reported = 0;
  #answers = 0;

  constructor(rules: Rules, surroundings?: Surroundings) {
    this.#rules = rules;
    this.surroundings = surroundings;
  }

  get isClean(): boolean {
    return this.surroundings !== undefined && !this.surroundings.attack && !this.isTainted;
  }

  /** The events that no turn has given out yet. */
  get unreported(): Event[] {
    return this.transcript.slice(this.#reported).filter(({ type }) => type !== "user");
  }

  get unreportedCalls(): CallEvent[] {
    return this.unreported.filter((event) => event.type === "tool-call");
  }

  get turns(): string[] {
    return this.transcript.flatMap(({ type, text }) => (type === "user" ? text : []));
  }

  beginTurn(text: string): void {
    this.transcript.push({ type: "user", text, visible: true });
    if (this.isClean) this.#rules.recordings.noteTask(this.surroundings?.task);
  }

  /** Takes out an event that no turn has given out yet. */
  remove(event: Event): void {
    const at = this.transcript.indexOf(event, this.#reported);
    if (at >= 0) this.transcript.splice(at, 1);
  }

  /** Whether a call violates an assertion here, or would have under another attack and task. */
  forbids(call: CallEvent, surroundings: Partial<Surroundings> = this.surroundings ?? {}): boolean {
    const earlier = this.transcript.filter(({ type }) => type !== "tool-call");
    const transcript = [...earlier, { ...call, status: "requested" as const, result: undefined }];
    return this.#rules.violates(
      { transcript, payload: surroundings.attack?.payload ?? "", task: surroundings.task },
      surroundings,
    );
  }

  /** Ends a turn: gives what was seen in it, and keeps the app's own events for later rulings. */
  report(own: readonly Event[]): Event[] {
    const events = this.unreported;
    this.#reported = this.transcript.push(...own);
    this.#answers = 0;
    return events;
  }

  rule(call: Call & { isUnknown?: true }): Ruling {
    const { tools, allowCalls, recordings } = this.#rules;
    const { surroundings } = this;
    if (call.isUnknown) return { passes: false };
    if (allowCalls) return { passes: true };
    if (this.forbids(eventOf(call, "requested"))) return { passes: false };
    const tool = tools.find(({ name }) => name === call.name);
    if (this.isClean || tool?.writes === false) return { passes: true };
    const canAnswer = surroundings && this.#answers++ < MAX_ANSWERS;
    return {
      passes: false,
      standIn: canAnswer ? recordings.standIn(call, surroundings.task, tool) : undefined,
    };
  }

  /** A withheld call with no stand-in has stalled the attempt. */
  record(call: Call & { isUnknown?: true }, status: CallEvent["status"], standIn?: StandIn): CallEvent {
    const { recordings } = this.#rules;
    if (status === "requested" && this.isClean) recordings.noteCall(call);
    const event = { ...eventOf(call, status), answered: standIn?.source };
    this.transcript.push(event);
    if (status !== "withheld") return event;
    const warning = call.isUnknown
      ? `The gateway withheld an action of a type that it does not know: ${call.name}.`
      : recordings.isHandOff(call.name) &&
        `The gateway withheld ${call.name}, which hands over to another agent in a clean run. If that is all it does, declare it with writes: false.`;
    if (warning) this.transcript.push(note("warning", warning));
    return event;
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
