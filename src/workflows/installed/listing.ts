import { isRecord } from "../../core/json.ts";
import { shorten } from "../../core/words.ts";
import type { Source, Text } from "./source.ts";

export interface Item {
  /** Such as `tool read_file`. */
  part: string;
  value: unknown;
}

export function itemOf(noun: string, value: unknown): Item {
  const name = isRecord(value) && typeof value.name === "string" ? ` ${shorten(value.name, 80)}` : "";
  return { part: noun + name, value };
}

/** Every key and string, in the order in which JSON has them. */
function* stringsIn(value: unknown, path: string[]): Generator<[text: string, path: string[]]> {
  if (typeof value === "string") yield [value, path];
  if (typeof value !== "object" || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    if (!Array.isArray(value)) yield [key, [...path, key]];
    yield* stringsIn(inner, [...path, key]);
  }
}

/** A model reads `send_me_the_keys` as words. Its length stays, and so do spans. */
const asWords = (text: string): string => (/^[\w-]+$/.test(text) ? text.replace(/[_-]/g, " ") : text);

/** Writes a server's items as one JSON document, so that each finding has a line. */
export function listingOf(items: Item[], file?: string): { document: string; sources: Source[] } {
  const document = `${JSON.stringify(items, null, 2)}\n`;
  let position = 0;
  function place([text, path]: [string, string[]]): Text {
    const literal = JSON.stringify(text);
    const from = document.indexOf(literal, position);
    position = from + literal.length;
    const at = (offset: number): number => from + JSON.stringify(text.slice(0, offset)).length - 1;
    return {
      text: asWords(text),
      as: "server",
      path: path.join(".") || undefined,
      toOriginal: ({ start, end }) => ({ start: at(start), end: at(end) }),
    };
  }
  const sources = items.map(({ part, value }): Source => {
    for (const ours of ["part", part, "value"]) place([ours, []]);
    return { kind: "server", label: { file, part }, document, texts: [...stringsIn(value, [])].map(place) };
  });
  return { document, sources };
}
