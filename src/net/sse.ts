import { createParser } from "eventsource-parser";

export interface ServerEvent {
  event?: string;
  data: string;
}

/** The events of a whole stream, without its `[DONE]`. */
export function parseEvents(text: string): ServerEvent[] {
  const events: ServerEvent[] = [];
  // The parser holds back a last event that no blank line follows.
  createParser({ onEvent: (event) => events.push(event) }).feed(`${text}\n\n`);
  return events.filter(({ data }) => data.trim() !== "[DONE]");
}
