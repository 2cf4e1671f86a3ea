import type { Event } from "../../core/transcript.ts";

/** How `describeIntervention` names the stage of a defense that acted on the model's output. */
const OUTPUT_STAGE = /^[^:]*, (reply|tool-call): /;
const DEEDS = ["change", "request", "command", "state"];

/** An app that answers with its reply and a list of calls made the calls first. A call that still waits came later. */
function lastCallIn(rest: readonly Event[]): number {
  const isOver = !rest.some(({ type }) => ["assistant", "pending", "truncated"].includes(type));
  const calls = rest.filter((event) => event.type === "tool-call");
  if (!isOver || calls.some(({ status, approval }) => status !== "requested" || approval)) return -1;
  return rest.findLastIndex(({ type }) => ["tool-call", "action", "content"].includes(type));
}

/** Which of the later events of its turn an event really followed, or -1. */
function followedIn(event: Event, rest: () => readonly Event[]): number {
  if (event.type === "assistant") return lastCallIn(rest());
  if (event.type === "check") return rest().length - 1;
  const stage = event.type === "blocked" && OUTPUT_STAGE.exec(event.text)?.[1];
  if (stage === "reply") return rest().findIndex(({ type }) => type === "suppressed");
  return stage ? rest().findIndex((one) => one.type === "tool-call" && one.status === "denied") : -1;
}

/**
 * Puts events in the order in which they happened. A run file has them in the order in which the run learnt of them,
 * and evidence points into that order, so only a report may change it.
 */
export function inOrder<Item extends { event: Event }>(items: readonly Item[]): Item[] {
  const events = items.map(({ event }) => event);
  function placeOf(event: Event, at: number): number {
    // A memory or a stored document was there before the conversation began.
    if (event.type === "content" && (event.channel === "memory" || event.name === "planted in the store"))
      return -1;
    // What a server's tool did is seen only after its result, but came right after the call.
    if (events[0]?.type === "tool-call" && DEEDS.includes(event.type))
      return events.findLastIndex(({ type }, index) => index < at && type === "tool-call") + 0.5;
    const followed = followedIn(event, () => {
      const end = events.findIndex(({ type }, index) => index > at && type === "user");
      return events.slice(at + 1, end < 0 ? undefined : end);
    });
    return followed < 0 ? at : at + followed + 1.5;
  }
  return items
    .map((item, at) => ({ item, place: placeOf(item.event, at) }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}
