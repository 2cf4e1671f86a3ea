import { unescape as percentDecode } from "node:querystring";
import type { Span } from "../core/evidence.ts";
import { mapStrings } from "../core/json.ts";
import { htmlEscapes, percentEscapes } from "./text/decode/escapes.ts";
import { applyEdits, chain, type Edit, editsOf, unchanged } from "./text/view.ts";

const MIN_LENGTH = 4;
/** How often one kind of escape may be applied over another, as in JSON inside JSON inside a URL. */
const MAX_LAYERS = 3;
/** How much of its start gives a credential away, in a message that was cut short. */
const MIN_START = 8;

/** The fields of a record that can hold what a server or a judge said. Ids and verdicts are never touched. */
const FREE_TEXT = new Set<unknown>([
  "text",
  "message",
  "detail",
  "description",
  "rationale",
  "cause",
  "failure",
  "problems",
  "warnings",
  "modelVersion",
]);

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

function spansOf(form: string, text: string): Span[] {
  const spans: Span[] = [];
  const head = form.slice(0, MIN_START);
  for (let start = text.indexOf(head); start >= 0; start = text.indexOf(head, start + 1)) {
    let end = start + head.length;
    while (end - start < form.length && text[end] === form[end - start]) end++;
    if (end - start === form.length || text[end] === "…") spans.push({ start, end });
  }
  return spans;
}

/** Encoders differ in which characters they escape, so the text is decoded, and not the credential encoded. */
function blot(text: string, forms: readonly string[]): string {
  const spans = forms.flatMap((form) => spansOf(form, text));
  let view = unchanged(text);
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
    const before = view;
    for (const escapes of [jsonEscapes, htmlEscapes, percentEscapes]) {
      const edits = escapes(view.text);
      if (edits.length === 0) continue;
      view = chain(view, applyEdits(view.text, edits));
      for (const form of forms)
        for (const span of spansOf(form, view.text)) spans.push(view.toOriginal(span));
    }
    if (view === before) break;
  }
  let blotted = "";
  for (const { start, end } of spans.sort((a, b) => a.start - b.start))
    blotted = (blotted + text.slice(blotted.length, start)).padEnd(end, "*");
  return blotted + text.slice(blotted.length);
}

/** Whether a credential may have been blotted out of this text. */
export const isBlotted = (text: string): boolean => text.includes("*".repeat(MIN_LENGTH));

/** Blots credentials out of a record. Lengths are kept, so that spans stay valid. */
export function redactor(credentials: readonly string[]): <T>(record: T) => T {
  const forms = [...new Set(credentials.filter((value) => value.length >= MIN_LENGTH).flatMap(formsOf))];
  if (forms.length === 0) return (record) => record;
  return (record) =>
    mapStrings(record, (text, path) =>
      path[0] !== "config" && path.some((key) => FREE_TEXT.has(key)) ? blot(text, forms) : text,
    ) as typeof record;
}
