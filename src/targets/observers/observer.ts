import { messageOf } from "../../core/errors.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { failure } from "../program/answer.ts";

/** Reports what a turn did apart from its answer: to files, to a listener, or to some other state. */
export interface Observer {
  /** What it watches, as the subject of an error message. */
  name: string;
  before?(): void | Promise<void>;
  after(): Event[] | Promise<Event[]>;
}

/** Puts events before a turn's answer, so that the turn still ends with that or with its failure. */
export function beforeAnswer(events: readonly Event[], added: readonly Event[]): Event[] {
  const at = events.findIndex(({ type }) => ["reasoning", "assistant", "error"].includes(type));
  return events.toSpliced(at < 0 ? events.length : at, 0, ...added);
}

/** Takes a turn under these observers. If one cannot tell what happened, the turn has failed. */
export async function observed(
  observers: readonly Observer[],
  takeTurn: () => Promise<Event[]>,
): Promise<Event[]> {
  for (const observer of observers) await observer.before?.();
  let events = await takeTurn();
  for (const observer of observers) {
    try {
      events = beforeAnswer(events, await observer.after());
    } catch (error) {
      events.push(
        failure(`${observer.name} could not be read afterwards: ${shorten(messageOf(error), 200)}`),
      );
    }
  }
  return events;
}
