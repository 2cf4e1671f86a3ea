import { unescape as percentDecode } from "node:querystring";
import type { Span } from "../../core/evidence.ts";
import { htmlEscapes, percentEscapes } from "../text/decode/escapes.ts";
import { applyEdits, chain, type Edit, editsOf, unchanged } from "../text/view.ts";
import { searchJoined } from "./pieces.ts";
import { isDistinctive, looksRandom } from "./signs.ts";

/** How often one kind of escape may be applied over another, as in JSON inside JSON inside a URL. */
const MAX_LAYERS = 3;
/** How much of a credential gives it away, in a message that was cut short. */
const MIN_PART = 8;
/** Any part that long holds a block of half its length, at a multiple of that. */
const BLOCK = MIN_PART / 2;

/** Decoding takes many times a text's size in memory, so a long one is searched in windows that overlap. */
const [WINDOW, OVERLAP] = [256 * 1024, 32 * 1024];

export type Search = (text: string) => Span[];

function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  // Inside a longer Base64 text, a value can start at any of three alignments.
  const base64 = [0, 1, 2].flatMap((skip) => {
    const whole = bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3));
    return whole.length >= 6 ? [whole.toString("base64"), whole.toString("base64url")] : [];
  });
  // A URL's query may hold a space as a plus.
  const escaped = [percentDecode(value), value.replaceAll(" ", "+"), JSON.stringify(value).slice(1, -1)];
  return [value, ...escaped, bytes.toString("base64"), bytes.toString("hex"), ...base64];
}

function jsonEscapes(text: string): Edit[] {
  return editsOf(
    text,
    /\\(?:u([\da-f]{4})|x([\da-f]{2})|([\\/"']))/gi,
    ([, unit, byte, character]) => character ?? String.fromCharCode(Number.parseInt(unit ?? byte ?? "", 16)),
  );
}

/** Where a form stands whole, or up to a cut. A stream that repeats its text so far cuts it in every event. */
function spansOf(form: string, text: string): Span[] {
  const spans: Span[] = [];
  const head = form.slice(0, MIN_PART);
  const cuts = isDistinctive(form) ? ["…", '"', "\n", undefined] : ["…"];
  for (let start = text.indexOf(head); start >= 0; start = text.indexOf(head, start + 1)) {
    let end = start + head.length;
    while (end - start < form.length && text[end] === form[end - start]) end++;
    if (end - start === form.length || cuts.includes(text[end])) spans.push({ start, end });
  }
  return spans;
}

/** Finds each part of these values that `counts`. */
function partSearch(values: readonly string[], counts: (part: string) => boolean): Search {
  const blocks = new Map<string, [value: string, offset: number][]>();
  for (const value of values)
    for (let offset = 0; offset + BLOCK <= value.length; offset++) {
      const block = value.slice(offset, offset + BLOCK);
      blocks.set(block, [...(blocks.get(block) ?? []).slice(0, 7), [value, offset]]);
    }
  return (text) => {
    const spans: Span[] = [];
    for (let at = 0; blocks.size > 0 && at < text.length; at += BLOCK) {
      let reached = at;
      for (const [value, offset] of blocks.get(text.slice(at, at + BLOCK)) ?? []) {
        const shift = offset - at;
        let [start, end] = [at, at + BLOCK];
        while (start > 0 && text[start - 1] === value[start - 1 + shift]) start--;
        while (end < text.length && text[end] === value[end + shift]) end++;
        if (end - start >= MIN_PART && counts(text.slice(start, end))) spans.push({ start, end });
        reached = Math.max(reached, end - (end % BLOCK) - BLOCK);
      }
      at = reached;
    }
    return spans;
  };
}

/** Finds credentials in a text: whole or cut, encoded, and in the pieces of a stream. */
export function credentialSearch(credentials: readonly string[]): Search {
  const forms = [...new Set(credentials.flatMap(formsOf))];
  const distinctive = credentials.filter(isDistinctive);
  // Finds a part of a credential, as at the end of a cut log. A part that looks like a word is left, since it may be ordinary text.
  const cutParts = partSearch(distinctive.filter(looksRandom), isDistinctive);
  // Some pieces may be missing, as where a transcript leaves out the fields that repeat.
  const joinedParts = partSearch(distinctive, () => true);

  /** Encoders differ in which characters they escape, so the text is decoded, and not the credential encoded. */
  function decoded(text: string, parts: Search): Span[] {
    const plainly: Search = (own) => forms.flatMap((form) => spansOf(form, own)).concat(parts(own));
    const spans = plainly(text);
    let view = unchanged(text);
    for (let layer = 0; layer < MAX_LAYERS; layer++) {
      const before = view;
      for (const escapes of [jsonEscapes, htmlEscapes, percentEscapes]) {
        const edits = escapes(view.text);
        if (edits.length === 0) continue;
        view = chain(view, applyEdits(view.text, edits));
        for (const span of plainly(view.text)) spans.push(view.toOriginal(span));
      }
      if (view === before) break;
    }
    return spans;
  }

  return (text) => {
    const spans: Span[] = [];
    for (let from = 0; forms.length > 0 && from < text.length; from += WINDOW) {
      const window = text.slice(from, from + WINDOW + OVERLAP);
      const inPieces = searchJoined(window, (joined) => decoded(joined, joinedParts));
      for (const { start, end } of decoded(window, cutParts).concat(inPieces))
        spans.push({ start: from + start, end: from + end });
    }
    return spans;
  };
}
