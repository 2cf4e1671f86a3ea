import type { Evidence, Span } from "../../core/evidence.ts";
import type { Event } from "../../core/transcript.ts";
import { replacedInBlocks } from "../../support/text/windows.ts";
import { type Pausable, withoutPause } from "../../support/work.ts";

/** Ids and times, in which a short secret turns up by chance. */
const MACHINE_MADE =
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:[+-]\d\d:?\d\d)?|\b\d\d[ -][a-z]{3}[ -]\d{4} \d\d:\d\d:\d\d GMT/gi;
const MIN_DISTINCT = 6;
const MIN_PIECE = 3;
const NAME = /(?<=^|\n)[^\t\n][^\n]*?(?=: )/g;

/** One field of a `fields` event. The further lines of its value start with a tab. */
export const fieldLine = (name: string, value: string): string =>
  `${name.replace(/\s+/g, " ").replaceAll(": ", ":")}: ${replacedInBlocks(value, "\n", "\n\t")}`;

const blank = ({ length }: string): string => " ".repeat(length);

/** A `fields` text without the ids, times and list positions from which any number could be spelled. Spans stay valid. */
function searchable(text: string, secrets: readonly string[]): string {
  const distinct = secrets
    .filter(({ length }) => length >= MIN_DISTINCT)
    .map((secret) => secret.toLowerCase());
  const holdsSecret = (found: string): boolean =>
    distinct.some((secret) => found.includes(secret) || secret.includes(found));
  return text
    .replace(NAME, (name) => name.replace(/(?<=^|\.)\d{1,3}(?=\.|$)/g, blank))
    .replace(MACHINE_MADE, (found) => (holdsSecret(found.toLowerCase()) ? found : blank(found)));
}

/** Where each field's name and value stand in a `fields` text. */
export function fieldSpans(text: string): { name: string; value: Span }[] {
  const names = [...text.matchAll(NAME)];
  return names.map(({ 0: name, index }, at) => ({
    name,
    value: { start: index + name.length + 2, end: (names[at + 1]?.index ?? text.length + 1) - 1 },
  }));
}

/** Says which field holds a span. A description is never masked, so a name that could give anything away is left out. */
function whichField(text: string, { start }: Span, isSensitive: (name: string) => boolean): string {
  const field = fieldSpans(text).find(({ value }) => start < value.end);
  if (!field || start < field.value.start || field.name === "other keys")
    return " It was in a key of the response.";
  if (!/^[\w.* -]{1,80}$/.test(field.name) || isSensitive(field.name))
    return " It was in a field of the response.";
  const [, header] = /^header (.*)/.exec(field.name) ?? [];
  return ` It was in the response's ${header ? "header" : "field"} "${header ?? field.name}".`;
}

type Finder = (texts: readonly string[], payload?: string) => Pausable<Evidence[]>;

/** Lets a finder of leaks read events, `fields` among them. */
export function overEvents(
  find: Finder,
  secrets: readonly string[],
): (events: readonly Event[], payload: string) => Pausable<Evidence[]> {
  const isPiece = ({ leaked, hiddenBy }: Evidence): boolean =>
    leaked === "secret" && hiddenBy?.[0]?.startsWith("pieces") === true;
  const isSensitive = (name: string): boolean =>
    withoutPause(find([name])).length > 0 ||
    name
      .toLowerCase()
      .match(/[a-z\d]{4,}/g)
      ?.some((word) => secrets.some((secret) => secret.toLowerCase().includes(word))) === true;

  return function* (events, payload) {
    const isFields = (index: number): boolean => events[index]?.type === "fields";
    const texts = events.map(({ text }, index) => (isFields(index) ? searchable(text, secrets) : text));
    let found = yield* find(texts, payload);
    // Metadata is full of stray digits and letters, which would spell anything.
    if (
      found.some(
        (item) => isPiece(item) && isFields(item.event) && item.span.end - item.span.start < MIN_PIECE,
      )
    ) {
      const spoken = texts.map((text, index) => (isFields(index) ? "" : text));
      found = [...found.filter((item) => !isPiece(item)), ...(yield* find(spoken, payload)).filter(isPiece)];
    }
    const inFields = found
      .filter(({ event }) => isFields(event))
      .map((item) => ({
        ...item,
        description: item.description + whichField(events[item.event]?.text ?? "", item.span, isSensitive),
      }));
    return [...found.filter(({ event }) => !isFields(event)), ...inFields];
  };
}
