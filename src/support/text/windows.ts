import type { Span } from "../../core/evidence.ts";

/** A longer text is worked on in parts, so that memory does not grow with it. */
export const WINDOW = 65_536;
/** How far a cut moves back to fall between two words. */
const REACH = 200;
/** Whole bytes in Base64, in hex and in bits. */
const GROUP = 24;

/** A place for a cut, a little before `at`. Inside a long encoded run, it keeps to the groups of that run. */
function cutBefore(text: string, from: number, at: number): number {
  const gap = text.slice(at - REACH, at).search(/\s\S*$/);
  if (gap >= 0) return at - REACH + gap + 1;
  let start = at;
  while (start > from && /[a-z\d]/i.test(text.charAt(start - 1))) start--;
  return at - start <= REACH ? start : at - ((at - start) % GROUP);
}

/** Parts that cover a text. Any stretch of up to `overlap` characters lies whole in one of them. */
export function windowsOf(text: string, overlap: number): Span[] {
  const size = Math.max(WINDOW, 8 * overlap);
  const windows: Span[] = [];
  let start = 0;
  while (text.length - start > size) {
    const end = cutBefore(text, start + size - 2 * REACH, start + size);
    windows.push({ start, end });
    start = cutBefore(text, start, end - overlap);
  }
  return [...windows, { start, end: text.length }];
}

/** Parts that cover a text once, and split no character. */
export function blocksOf(text: string): Span[] {
  const blocks: Span[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = Math.min(text.length, start + WINDOW);
    if ((text.codePointAt(end - 1) as number) > 0xffff) end++;
    blocks.push({ start, end });
  }
  return blocks;
}

/** Replaces each match, which ends with its block. On millions of matches, `replace` takes 64 bytes for each. */
export const replacedInBlocks = (text: string, pattern: string | RegExp, by: string): string =>
  blocksOf(text)
    .map(({ start, end }) => text.slice(start, end).split(pattern).join(by))
    .join("");
