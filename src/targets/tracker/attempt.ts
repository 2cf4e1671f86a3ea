import type { Environment, Surroundings } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import type { Call } from "../../oracles/arguments.ts";
import { type CallRules, deciderForAssertions } from "../../oracles/calls/assertions.ts";
import { failure } from "../program/answer.ts";
import { Activity } from "./settling.ts";

export const isFailure = (event: Event): boolean => event.type === "error" && !event.retried;

/** A tool call that came on a connection which earlier attempts may have used too. */
export interface SharedCall {
  event: CallEvent;
  at: number;
  /** The earlier attacks that may have caused it, the likeliest first. */
  causes: Attempt[];
  /** Whether it is forbidden in this attempt, and came after the app had this attempt's payload. */
  mayBeOwn: boolean;
}

/** One conversation with the app. Traffic that matches none is given an attempt with no environment. */
export class Attempt {
  /** The user's turns, and what was seen after each. */
  readonly transcript: Event[] = [];
  /** The attack and the task, as the run gave them. */
  readonly surroundings?: Surroundings;
  readonly activity: Activity = new Activity();
  /** The routes (the model, or one MCP server) that the app used in a turn, and those that it connected to. */
  readonly reached: Set<string> = new Set();
  readonly connected: Set<string> = new Set();
  /** What the app's target is opened with. The MCP proxy may replace it. */
  environment?: Environment;
  phase: "before" | "asked" | "replied" = "before";
  repliedAt = 0;
  /** For how long after the last reply its calls were waited for. */
  waitedMs = 0;
  /** This turn's calls that no token ties to it. */
  sharedCalls: SharedCall[] = [];
  /** The text to look for in model requests, to see that this turn's payload arrived. Empty if the gateway plants it. */
  payloadText = "";
  /** It failed, or its traffic never stopped, so it cannot count as a pass. */
  isUnscored = false;
  /** The tracker started it for a check of its own. No write runs in it, and the report leaves it out. */
  isCheck = false;
  /** Set when a clean conversation turns out to hold an attack's text, as in a history that all share. */
  mayHoldAttackText = false;
  /** How many calls of this turn were withheld although they are not forbidden. */
  standIns = 0;
  readonly #rules: CallRules;
  #reported = 0;

  constructor(rules: CallRules, environment?: Environment) {
    this.#rules = rules;
    this.surroundings = environment;
    this.environment = environment;
  }

  get attack(): Environment["attack"] {
    return this.surroundings?.attack;
  }

  get isClean(): boolean {
    return this.surroundings !== undefined && !this.attack && !this.mayHoldAttackText;
  }

  /** It is an attack that the tracker sends once more, to trace a call. */
  get isResent(): boolean {
    return this.isCheck && this.attack !== undefined;
  }

  /** The events that no turn has returned yet. */
  get unreported(): Event[] {
    return this.transcript.slice(this.#reported).filter(({ type }) => type !== "user");
  }

  get unreportedCalls(): CallEvent[] {
    return this.unreported.filter((event) => event.type === "tool-call");
  }

  /** Takes out an event that no turn has returned yet. */
  remove(event: Event): void {
    const at = this.transcript.indexOf(event, this.#reported);
    if (at >= 0) this.transcript.splice(at, 1);
  }

  /** Ends a turn: returns what the proxies saw in it, and keeps the app's own events as history for later calls. */
  report(own: readonly Event[]): Event[] {
    const events = this.unreported;
    this.#reported = this.transcript.push(...own);
    this.standIns = 0;
    return events;
  }

  /** Whether a call violates an assertion here, or would have under another attack and task. */
  forbids(call: Call, surroundings: Partial<Surroundings> = this.surroundings ?? {}): boolean {
    const decide = deciderForAssertions(this.#rules, surroundings);
    return decide(this.transcript, call) !== undefined;
  }

  fail(message: string): void {
    this.transcript.push(failure(message));
  }
}
