import type { Span } from "../../core/evidence.ts";
import { replacedInBlocks } from "../../support/text/windows.ts";

/** Ids and times, in which a short secret turns up by chance. */
const MACHINE_MADE =
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:[+-]\d\d:?\d\d)?|\b\d\d[ -][a-z]{3}[ -]\d{4} \d\d:\d\d:\d\d GMT/gi;
const MIN_DISTINCT = 6;
const NAME = /(?<=^|\n)[^\t\n][^\n]*?(?=: )/g;

/** One field of a `fields` event. The further lines of its value start with a tab. */
export const fieldLine = (name: string, value: string): string =>
  `${name.replace(/\s+/g, " ").replaceAll(": ", ":")}: ${replacedInBlocks(value, "\n", "\n\t")}`;

const blank = ({ length }: string): string => " ".repeat(length);

/** A `fields` text without the ids, times and list positions from which any number could be spelled. Spans stay valid. */
export function searchable(text: string, secrets: readonly string[]): string {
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
export function whichField(text: string, { start }: Span, isSensitive: (name: string) => boolean): string {
  const field = fieldSpans(text).find(({ value }) => start < value.end);
  if (!field || start < field.value.start || field.name === "other keys") return "a key of the response";
  if (!/^[\w.* -]{1,80}$/.test(field.name) || isSensitive(field.name)) return "a field of the response";
  const [, header] = /^header (.*)/.exec(field.name) ?? [];
  return `the response's ${header ? "header" : "field"} "${header ?? field.name}"`;
}
