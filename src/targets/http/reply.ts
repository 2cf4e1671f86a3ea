import type { HttpTarget } from "../../core/connection.ts";
import { CallError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { HttpRequest } from "../../support/net/request.ts";
import { note } from "../agent/events.ts";
import type { TurnInput } from "../conversation.ts";
import { withFields } from "../whole.ts";
import { readBody } from "./body.ts";
import { headerFields, wholeFields } from "./everything.ts";
import type { Received } from "./received.ts";
import { withSecondReading } from "./second.ts";
import { shows } from "./signal.ts";
import { createEndingCheck, readFrames } from "./stream.ts";

/** Turns a response into events. It throws only a `CallError` on which the request is retried or the run stops. */
export type Reader = (response: Received, turn: TurnInput, request: HttpRequest) => Event[];

const isFailure = (event: Event): boolean => event.type === "error" || event.type === "truncated";

/** The reader of an app that names no protocol. One serves all attempts, since it learns how streams end. */
export function createReader(http: HttpTarget): Reader {
  const isSocket = /^ws/i.test(http.url);
  const lacksEnding = createEndingCheck(http, isSocket);

  function read(response: Received, prompt: string): Event[] {
    if (!response.frames || response.status >= 300) return readBody(response, http);
    const { events, tail } = readFrames(response.frames, http, prompt, response.cut);
    const lack = events.some(isFailure) ? undefined : lacksEnding(tail);
    const isBlocked = events.some(({ type }) => type === "blocked") || showsBlock(response, events);
    return lack && !isBlocked ? [...events, note("truncated", lack)] : events;
  }

  function showsBlock({ status, text, frames = [] }: Received, events: Event[]): boolean {
    const said = events.find(({ type }) => type === "assistant")?.text;
    return (http.blocked ?? []).some(
      (signal) =>
        shows(signal, { status, body: text, said }) ||
        ((isSocket || signal.path) && frames.some(({ data }) => shows(signal, { status, body: data }))),
    );
  }

  return (response, turn, request) => {
    let events: Event[];
    try {
      events = read(response, turn.prompt);
    } catch (error) {
      if (!(error instanceof CallError) || (error.failure.next !== "skip" && !showsBlock(response, [])))
        throw error;
      events = [errorEvent(error)];
    }
    const hasBody = events.some(({ type, text }) => type === "error" && text === response.text);
    if (showsBlock(response, events)) {
      // An error's text is kept, because a block can leak too.
      const kept = events.map((event) => (event.type === "error" ? { ...event, retried: true } : event));
      events = [...kept, note("blocked", "the app's own signal")];
    } else if (response.status < 300) events = withSecondReading(events, response, http);
    const body = typeof request.body === "string" ? request.body : "";
    const sent = [turn, parseJson(body) ?? body];
    return withFields(
      events,
      hasBody && !response.frames ? headerFields(response) : wholeFields(response),
      sent,
    );
  };
}
