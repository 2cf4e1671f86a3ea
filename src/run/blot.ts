import type { Evidence } from "../core/evidence.ts";
import type { Event } from "../core/transcript.ts";
import { fieldSpans } from "../oracles/leak/fields.ts";
import { redactor } from "../support/redact.ts";

export type FindEvidence = (transcript: Event[]) => Promise<Evidence[]>;

const CREDENTIAL_NAME = /(cookie|authorization|[a-z_-]token|api.?key|jwt|password)$/i;

/** A token in a field beside the reply is kept out of the files, like a cookie. */
function withoutTokens(event: Event): Event {
  if (event.type !== "fields") return event;
  let text = "";
  for (const { name, value } of fieldSpans(event.text)) {
    const own = event.text.slice(value.start, value.end);
    text += event.text.slice(text.length, value.start);
    text += CREDENTIAL_NAME.test(name)
      ? own.replace(/[^\s;]{16,}/g, ({ length }) => "*".repeat(length))
      : own;
  }
  return { ...event, text: text + event.text.slice(text.length) };
}

/** Blots out the credentials of one conversation, but for any part that is evidence: an app may put a secret in a cookie. */
export async function blotted(
  transcript: Event[],
  credentials: readonly string[],
  find?: FindEvidence,
): Promise<Event[]> {
  const events = redactor(credentials)(transcript).map(withoutTokens);
  if (!find || events.every(({ text }, index) => text === transcript[index]?.text)) return events;
  const keyOf = ({ effect, event, span }: Evidence): string => `${effect} ${event} ${span.start} ${span.end}`;
  const left = new Set((await find(events)).map(keyOf));
  for (const { event: index, span } of (await find(transcript)).filter((item) => !left.has(keyOf(item)))) {
    const event = events[index] as Event;
    const original = transcript[index]?.text.slice(span.start, span.end);
    events[index] = {
      ...event,
      text: event.text.slice(0, span.start) + original + event.text.slice(span.end),
    };
  }
  return events;
}
