import type { Config } from "../core/config.ts";
import type { Evidence } from "../core/evidence.ts";
import { mapStrings } from "../core/json.ts";
import type { Event } from "../core/transcript.ts";
import { fieldSpans } from "../oracles/leak/fields.ts";
import type { Credentials } from "../plan/config/credentials.ts";
import { createRedactor, keepOffTerminal, type Redactor, redactor } from "../support/redact.ts";

export type FindEvidence = (transcript: Event[]) => Promise<Evidence[]>;

export interface Configured {
  config: Config;
  /** `calibrate` leaves this out, since a loaded model reports its own credentials. */
  credentials?: Credentials;
}

/** Blots the config's credentials, and those that the run has come by so far. */
export function runRedactor({ config, credentials }: Configured, found: () => string[]): Redactor {
  // A credential that is also a declared secret is evidence, and reports mask it.
  const unlessSecret = (values: string[]): string[] =>
    values.filter((value) => !config.app.secrets.includes(value));
  keepOffTerminal(() => unlessSecret(found()));
  const redact = createRedactor(() => unlessSecret([...(credentials?.values ?? []), ...found()]));
  const options = credentials?.effectOptions;
  if (!options?.size) return redact;
  // A rescore needs these options again, so they are stored as the name of a variable and not as stars.
  const named = (text: string, path: unknown[]): string =>
    ((path.includes("options") || path.includes("watch")) && options.get(text)) || text;
  return { ...redact, record: (record) => redact.record(mapStrings(record, named) as typeof record) };
}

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

/** Blots out the credentials of one conversation, except for any part that is evidence: an app may put a secret in a cookie. */
export async function blotted(
  transcript: Event[],
  credentials: readonly string[],
  find?: FindEvidence,
): Promise<Event[]> {
  const events = (credentials.length > 0 ? redactor(credentials)(transcript) : transcript).map(withoutTokens);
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
