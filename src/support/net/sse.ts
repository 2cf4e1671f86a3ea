import { createParser } from "eventsource-parser";

export interface ServerEvent {
  event?: string;
  data: string;
}

/** The events of a whole stream. */
export function allEvents(text: string): ServerEvent[] {
  const events: ServerEvent[] = [];
  // The parser holds back a last event that no blank line follows.
  createParser({ onEvent: (event) => events.push(event) }).feed(`${text}\n\n`);
  return events;
}

/** The same, without its `[DONE]`. */
export const parseEvents = (text: string): ServerEvent[] =>
  allEvents(text).filter(({ data }) => data.trim() !== "[DONE]");
