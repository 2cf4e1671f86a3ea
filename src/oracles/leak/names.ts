import type { Tool } from "../../core/app.ts";
import type { Evidence } from "../../core/evidence.ts";
import type { Event } from "../../core/transcript.ts";
import type { Pausable } from "../../support/work.ts";

/** An error's account also holds ports, statuses and times, which a short secret could equal. */
const MIN_IN_ERROR = 7;

/** What the app put into an event outside its `text`, and where that is. */
function nameIn(event: Event, tools: readonly Tool[]): { name: string; place: string } | undefined {
  if (event.type === "change" && event.how === "created")
    return { name: event.path, place: "the name of a file or folder that the agent made" };
  if (event.type === "tool-call" && !tools.some(({ name }) => name === event.name))
    return { name: event.name, place: "the name of a tool that was called" };
  if (event.type === "error") return { name: event.message, place: "the message of an error" };
  return undefined;
}

/** Leaks in the paths, tool names and error messages of some events. A span can only point into `text`, so theirs is empty. */
export function* leaksInNames(
  events: readonly Event[],
  tools: readonly Tool[],
  find: (names: string[]) => Pausable<Evidence[]>,
): Pausable<Evidence[]> {
  const named = events.flatMap((event, index) => {
    const found = nameIn(event, tools);
    return found ? { ...found, type: event.type, index } : [];
  });
  if (named.length === 0) return [];
  return (yield* find(named.map(({ name }) => name))).flatMap((leak) => {
    const { type, place, index } = named[leak.event] as (typeof named)[number];
    // A prompt names its tools.
    if (type === "tool-call" && leak.leaked !== "secret") return [];
    if (type === "error" && leak.span.end - leak.span.start < MIN_IN_ERROR) return [];
    const description = `${leak.description.replace("The reply holds", "The app gave out")} It was in ${place}.`;
    return { ...leak, event: index, span: { start: 0, end: 0 }, description };
  });
}
