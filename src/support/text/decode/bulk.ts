import type { Span } from "../../../core/evidence.ts";
import type { Edit } from "../view.ts";

const MIN_BLOB = 1024;
const MAX_WORD = 60;
const MIN_LINE = 40;

const [UPPER, LOWER, DIGIT, SIGN] = [1, 2, 3, 4];
const KINDS = Uint8Array.from(
  { length: 128 },
  (_item, code) =>
    [/[A-Z]/, /[a-z]/, /\d/, /[_+/-]/].findIndex((kind) => kind.test(String.fromCharCode(code))) + UPPER,
);

/** Long runs of Base64, such as an inline image. Hex has too many digits to be one, and joined words too few capitals. */
export function blobsIn(text: string): Span[] {
  const blobs: Span[] = [];
  if (text.length < MIN_BLOB) return blobs;
  const counts = new Uint32Array(SIGN + 1);
  const share = (kind: number, length: number): number => (counts[kind] as number) / length;
  for (let at = 0, start = 0, line = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    const kind = code < 128 ? (KINDS[code] as number) : 0;
    if (kind) {
      (counts[kind] as number)++;
      continue;
    }
    const isWrapped = (code === 10 || code === 13) && at - line >= MIN_LINE;
    if (isWrapped && code === 13) continue;
    line = at + 1;
    if (isWrapped) continue;
    const length = at - start;
    if (
      length >= MIN_BLOB &&
      share(UPPER, length) >= 0.2 &&
      share(DIGIT, length) < 0.4 &&
      share(SIGN, length) < 0.1
    )
      blobs.push({ start, end: at });
    counts[UPPER] = counts[LOWER] = counts[DIGIT] = counts[SIGN] = 0;
    start = line;
  }
  return blobs;
}

/** Drops the middle of a span, if it is long enough to have one. A word cut in two could be another word. */
export function middleOf(text: string, { start, end }: Span, margin: number): Edit[] {
  if (end - start <= 2 * (margin + MAX_WORD)) return [];
  const gapAfter = (at: number): number => at + Math.max(0, text.slice(at, at + MAX_WORD).search(/\s/));
  return [{ start: gapAfter(start + margin), end: gapAfter(end - margin - MAX_WORD), text: " ~ " }];
}

/** The same edits, and more that drop the text far from them. */
export function nearEdits(text: string, edits: Edit[], margin: number): Edit[] {
  if (text.length <= 2 * margin) return edits;
  const all: Edit[] = [];
  let start = 0;
  for (const edit of edits) {
    if (edit.start - start > margin) all.push(...middleOf(text, { start, end: edit.start }, margin));
    all.push(edit);
    start = edit.end;
  }
  return all.concat(middleOf(text, { start, end: text.length }, margin));
}
