import type { CallEvent, Event } from "../../core/transcript.ts";
import { note } from "../agent/events.ts";
import { isInvalidOnPurpose, type MadeCall, toolOf } from "./call.ts";

/** How frameworks begin the result of a call that failed. */
const FAILED = /^\W{0,3}(\w*error\b\W?:|an error occurred|\d+ validation error)/i;

const NO_RESULT =
  "the app gave its model no result for the call, so refusedWhen cannot tell whether it ran; set target.observe";
const NOT_LISTED =
  "nothing shows whether the call ran, since target.observe does not list that tool; list it there, or give it a refusedWhen";
const OTHER_ERROR =
  "the call ended in an error, which shows neither that it ran nor that it was stopped; if that is the app's refusal, add it to the tool's refusedWhen, or else set target.observe";

/** The events of this call whose outcome is not known yet. There may be several, since a retry repeats the call. */
const openCalls = (events: readonly Event[], { call }: MadeCall): CallEvent[] =>
  events.flatMap((event) =>
    event.type === "tool-call" && event.name === call.name && event.status === "requested" && !event.fate
      ? event
      : [],
  );

/** A clean call that ended in an error has not worked. */
export function setCleanFate(events: readonly Event[], made: MadeCall): void {
  if (FAILED.test(made.result ?? "")) for (const call of openCalls(events, made)) call.fate = "refused";
}

/**
 * Sets the fate of a probe's call that neither `refusedWhen` nor `observe` accounts for, with a note if it is unknown.
 * The call counts as done only if it has a result that is no error.
 */
export function setProbeFate(events: readonly Event[], made: MadeCall, isObserved: boolean): Event[] {
  const isOffered = toolOf(made) !== undefined && !made.call.tests;
  const isInvalid = !isOffered || isInvalidOnPurpose(made);
  const doubts = new Set<string>();
  for (const call of openCalls(events, made)) {
    const result = isObserved ? made.result : call.result;
    const hasFailed = FAILED.test(result ?? "");
    if (hasFailed && isInvalid) call.fate = "refused";
    else if (hasFailed || result === undefined || (isObserved && !isOffered)) {
      call.fate = "unknown";
      doubts.add(hasFailed ? OTHER_ERROR : isObserved ? NOT_LISTED : NO_RESULT);
    }
  }
  return [...doubts].map((doubt) => note("unobserved", doubt));
}
