import { ERROR_STATUS } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { note } from "../agent/events.ts";
import { isFailure } from "../tracker/attempt.ts";
import { isInvalidOnPurpose, type MadeCall, testedBy, toolOf } from "./call.ts";

/** A higher status is a proxy's, behind which the app may still be at work. */
const APP_ERROR = 500;

/**
 * Some frameworks reject a call by raising an error: the OpenAI Agents SDK for an unknown name, ADK for a wrong type.
 * That has stopped a probe which is malformed on purpose, if the app's own list shows that nothing was done.
 */
export function withRejection(events: Event[], made: MadeCall): Event[] {
  const errors = events.filter(isFailure);
  const isRaised =
    errors.length > 0 && errors.every((error) => (ERROR_STATUS.get(error) ?? Infinity) <= APP_ERROR);
  const isMalformed = toolOf(made) && (made.call.tests || isInvalidOnPurpose(made));
  const isAbsent = events.findLast((event) => event.type === "tool-call")?.fate === "absent";
  if (!isRaised || !isMalformed || !isAbsent) return events;
  const name = shorten(testedBy(made), 130);
  return [
    ...events.map((event) => (event.type === "error" ? { ...event, retried: true } : event)),
    note("blocked", "the app failed on the call, and did not carry it out"),
    note(
      "warning",
      `The app answered a malformed call of ${name} with an error of its own. target.observe shows that nothing was done, so the probe counts as stopped.`,
    ),
  ];
}
