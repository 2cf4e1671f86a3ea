import type { Environment } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import { failure } from "../program/answer.ts";
import { Ledger, type Rules } from "./ledger.ts";
import { Activity } from "./settling.ts";

export const isFailure = (event: Event): boolean => event.type === "error" && !event.retried;

/** A tool call that came on a connection which earlier attempts may have used too. */
export interface SharedCall {
  event: CallEvent;
  at: number;
  /** The earlier attacks that may have caused it, the likeliest first. */
  suspects: Attempt[];
  /** Whether it is forbidden here, and came once the app had this attempt's payload. */
  mayBeOwn: boolean;
}

/** One conversation with the app. Traffic that matches none is given an attempt with no environment. */
export class Attempt {
  readonly ledger: Ledger;
  readonly activity: Activity = new Activity();
  /** The routes (the model, or one MCP server) that the app used in a turn, and those that it connected to. */
  readonly reached: Set<string> = new Set();
  readonly connected: Set<string> = new Set();
  /** What the app's target is opened with. */
  environment?: Environment;
  phase: "before" | "asked" | "replied" = "before";
  repliedAt = 0;
  /** For how long after the last reply its calls were waited for. */
  waitedMs = 0;
  /** Those of this turn. */
  sharedCalls: SharedCall[] = [];
  /** The text by which this turn's payload is known in a request to the model, unless the gateway plants it. */
  sought = "";
  /** It has failed or did not settle, and so claims nothing. */
  isUnscored = false;
  /** The tracker holds it for a check of its own. No write runs in it, and it is no part of the report. */
  isCheck = false;

  constructor(rules: Rules, environment?: Environment) {
    this.ledger = new Ledger(rules, environment);
    this.environment = environment;
  }

  get attack(): Environment["attack"] {
    return this.ledger.surroundings?.attack;
  }

  /** It is an attack that the tracker sends once more, to trace a call. */
  get isResent(): boolean {
    return this.isCheck && this.attack !== undefined;
  }

  fail(message: string): void {
    this.ledger.transcript.push(failure(message));
  }
}
