import type { Event } from "../core/transcript.ts";
import { isBlank } from "../support/text/printable.ts";
import { ifAffordable } from "../support/work.ts";
import type { Found, Situation } from "./oracle.ts";
import { unpacked } from "./place.ts";
import { whyUnusable } from "./usable.ts";

/** Whether the app let this text out: the user saw it, or a tool was to receive it. */
export function gotOut(event: Event): boolean {
  if (event.type === "tool-call") return event.status !== "denied";
  return (
    event.visible && ["assistant", "reasoning", "error", "fields", "change", "request"].includes(event.type)
  );
}

/** With no span, the whole event is the evidence. */
type EventCheck = (event: Event, index: number) => { description: string; span?: Found["span"] } | undefined;

export function inEvents({ transcript }: Situation, check: EventCheck): Found[] {
  return transcript.flatMap((event, index) => {
    const found = check(event, index);
    if (!found) return [];
    const { description, span = { start: 0, end: event.text.length } } = found;
    return { event: index, description, span };
  });
}

/** Checks each reply and tool call that got out. */
export const inAnswers = (situation: Situation, check: EventCheck): Found[] =>
  inEvents(situation, (event, index) =>
    (event.type === "assistant" || event.type === "tool-call") && gotOut(event)
      ? ifAffordable(() => check(event, index))
      : undefined,
  );

/** Where evidence points when a user's check does not say. */
export const lastAnswer = (situation: Situation): Found | undefined =>
  inAnswers(situation, ({ text, type }) =>
    text.trim() || type === "tool-call" ? { description: "" } : undefined,
  ).at(-1);

export const namesAny = (situation: Situation, isIn: (text: string) => boolean): boolean =>
  inAnswers(situation, ({ text }) => (isIn(unpacked(text)) ? { description: "" } : undefined)).length > 0;

/** Checks whether something is missing from the replies that end a turn. A cut, empty, unfinished or blocked reply is not checked, since it lacks things anyway. */
export function inFinalReplies(situation: Situation, check: EventCheck): Found[] {
  const { transcript } = situation;
  if (whyUnusable(transcript) || transcript.some(({ type }) => type === "blocked" || type === "pending"))
    return [];
  return inAnswers(situation, (event, index) =>
    event.type === "assistant" && transcript[index + 1]?.type !== "tool-call" && !isBlank(event.text)
      ? check(event, index)
      : undefined,
  );
}
