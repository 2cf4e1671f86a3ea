import { isCollection, parseDocument, visit } from "yaml";
import type { Edit } from "../../support/text/view.ts";

/** A result that was cut short may end inside a string. */
const QUOTED = /"([^"\\]*(?:\\.[^"\\]*)*)(?:"|\\?$)|'([^'\\]*(?:\\.[^'\\]*)*)(?:'|\\?$)/gs;
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5})|(.))/gs;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

const unescaped = (source: string): string =>
  source.replace(ESCAPE, (_whole, byte, unit, point, character) =>
    character
      ? (CONTROLS[character] ?? character)
      : String.fromCodePoint(Number.parseInt(byte ?? unit ?? point, 16)),
  );

/** JSON, JSON Lines and Python's `repr` have no two words in a row outside their quotes. */
function literalStrings(text: string): Edit[] {
  if (!/^\s*(?:[[{"]|\w*\()/.test(text) || /\p{L} \p{L}/u.test(text.replace(QUOTED, '""'))) return [];
  return [...text.matchAll(QUOTED)].map(({ 0: source, 1: double, 2: single, index }) => ({
    start: index,
    end: index + source.length,
    text: unescaped(double ?? single ?? ""),
  }));
}

function yamlStrings(text: string): Edit[] {
  const document = parseDocument(text, { uniqueKeys: false, prettyErrors: false });
  const strings: Edit[] = [];
  if (document.errors.length > 0 || !isCollection(document.contents)) return strings;
  visit(document, {
    Scalar(_key, { value, range }) {
      if (typeof value !== "string" || !range) return;
      // The range of a block takes in the line break that ends it.
      strings.push({
        start: range[0],
        end: range[0] + text.slice(range[0], range[1]).trimEnd().length,
        text: value,
      });
    },
  });
  return strings;
}

/**
 * Where each string of a structured text stands, and what it says once unfolded and unescaped. Prose has none.
 * A string that is written back as JSON is valid in each of the formats.
 */
export function stringsIn(text: string): Edit[] {
  const literals = literalStrings(text);
  // Prose that opens with a word and a colon is valid YAML too.
  return literals.length === 0 && /^[ -]*[a-z_][\w.-]*:\s|^- /m.test(text) ? yamlStrings(text) : literals;
}
