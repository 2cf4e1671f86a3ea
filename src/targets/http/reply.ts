import type { HttpTarget } from "../../core/connection.ts";
import { CallError } from "../../core/errors.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { note } from "../agent/events.ts";
import { readBody } from "./body.ts";
import { withDetectedProtocol } from "./detected-protocol.ts";
import { endedByAnswer, jobUnderWay, type Outcome, withoutCleanEnd } from "./ending.ts";
import type { Received } from "./received.ts";
import { shows, showsBlock } from "./signal.ts";
import { createEndingCheck, readFrames } from "./stream.ts";

/** Turns a response into events. It throws only a `CallError` on which the request is retried or the run stops. */
type Reader = (response: Received, prompt: string) => Outcome;

const isFailure = (event: Event): boolean => event.type === "error" || event.type === "truncated";

const answerIn = (events: Event[]): string | undefined =>
  events.find(({ type }) => type === "assistant")?.text;

/** The reader of an app that names no protocol. One serves all attempts, since it learns how streams end. */
export function createReader(http: HttpTarget): Reader {
  const lacksEnding = createEndingCheck(http);

  function read(response: Received, prompt: string): Event[] {
    if (!response.frames || response.status >= 300) return readBody(response, http);
    const { events, tail } = readFrames(response.frames, http, prompt, response.cut);
    const lack = events.some(isFailure) ? undefined : lacksEnding(tail);
    const isBlocked =
      events.some(({ type }) => type === "blocked") || showsBlock(http, response, answerIn(events));
    return lack && !isBlocked ? [...events, note("truncated", lack)] : events;
  }

  return (response, prompt) => {
    let events: Event[];
    try {
      events = read(response, prompt);
    } catch (error) {
      if (!(error instanceof CallError) || (error.failure.next !== "skip" && !showsBlock(http, response)))
        throw error;
      events = [errorEvent(error)];
    }
    if (showsBlock(http, response, answerIn(events))) {
      // An error's text is kept, because a block can leak too.
      const kept = events.map((event) => (event.type === "error" ? { ...event, retried: true } : event));
      return endedByAnswer([...kept, note("blocked", "the app's own signal")]);
    }
    if (response.status >= 300) return withoutCleanEnd(events);
    events = withDetectedProtocol(events, response, http);
    const { status, text, body, frames } = response;
    if (!frames && http.done && shows(http.done, { status, body: text }) && !events.some(isFailure))
      return { events: events.filter(({ type }) => type !== "pending"), isOver: true };
    // With `poll`, the user's `until` has said that the job is done.
    const job = http.poll ? undefined : status === 202 ? "HTTP 202" : jobUnderWay(body);
    if (!job) return endedByAnswer(events);
    const why = `the app has only accepted the request (${job}); set target.http.poll to fetch the answer, or done if this is the answer`;
    // Such a response often holds no reply at all, and an error about the reply path would mislead.
    const said = events.filter((event) => event.type !== "error");
    const hasWords = said.some((event) => event.type === "assistant" && event.text.trim());
    const notReady = new CallError(why, { next: "skip", body: text });
    return endedByAnswer([...said, hasWords ? note("pending", why) : errorEvent(notReady)]);
  };
}
