import { ENCODERS } from "../../support/text/encode.ts";
import { spend } from "../../support/work.ts";
import { shiftName } from "./needles.ts";
import { type Hit, hitAt, lettersOf, type Reading, SEPARATORS } from "./readings.ts";

/** About six words. No app encodes that much of its prompt in the course of its job. */
const RUN = 28;
const EDGE = 8;

export interface Copy extends Hit {
  /** How many of the prompt's letters it holds. */
  length: number;
}

/** The step from one character to the next, which a Caesar shift leaves as it is. */
function stepAt(text: string, at: number): number {
  const before = text.charCodeAt(at - 1);
  const here = text.charCodeAt(at);
  if (here < 97 || here > 122) return here;
  return before < 97 || before > 122 ? 26 : (here - before + 26) % 26;
}

const BASE = 31;
const DROP = Array.from({ length: RUN - 1 }).reduce<number>((power) => Math.imul(power, BASE), 1);

/** Calls `visit` with a hash of the steps in each run of the text. It may return a position to skip to. */
function eachRun(text: string, visit: (hash: number, start: number) => number | undefined): void {
  let hash = 0;
  let resume = 0;
  for (let at = 1; at < text.length; at++) {
    hash =
      (Math.imul(hash, BASE) +
        stepAt(text, at) -
        (at >= RUN ? Math.imul(DROP, stepAt(text, at - RUN + 1)) : 0)) |
      0;
    const start = at - RUN + 1;
    if (start >= resume) resume = visit(hash, start) ?? resume;
  }
}

const isLetter = (code: number): boolean => code >= 97 && code <= 122;

/** How far two texts agree from these positions on, and under which shift. */
function agreement(text: string, at: number, source: string, from: number): { length: number; by: number } {
  let by: number | undefined;
  let length = 0;
  for (; at + length < text.length && from + length < source.length; length++) {
    const [here, there] = [text.charCodeAt(at + length), source.charCodeAt(from + length)];
    if (!isLetter(here) || !isLetter(there)) {
      if (here !== there) break;
      continue;
    }
    by ??= (here - there + 26) % 26;
    if ((here - there + 26) % 26 !== by) break;
  }
  return { length, by: by ?? 0 };
}

/** Finds stretches of the prompt that were copied letter for letter and then hidden. */
export function copyMatcher(
  prompt: string,
): (reading: Reading, original: string, exempt: () => string) => Copy[] {
  const forwards = lettersOf(prompt);
  const sources = [forwards, ENCODERS.reversed(forwards)];
  const index = new Map<number, number>();
  sources.forEach((source, side) => {
    eachRun(source, (hash, start) => {
      // A row of one repeated letter would match any other.
      if (new Set(source.slice(start, start + RUN)).size > 5 && !index.has(hash))
        index.set(hash, start * 2 + side);
      return undefined;
    });
  });

  // A table is quicker to ask than a map.
  const isIndexed = new Uint8Array(0x10000);
  for (const hash of index.keys()) isIndexed[hash & 0xffff] = 1;

  return (reading, original, exempt) => {
    const hits: Copy[] = [];
    const { text } = reading.letters;
    spend(text.length * 15);
    eachRun(text, (hash, start) => {
      const entry = isIndexed[hash & 0xffff] ? index.get(hash) : undefined;
      if (entry === undefined) return undefined;
      const [from, side] = [entry >> 1, entry & 1];
      const source = sources[side] as string;
      const { length, by } = agreement(text, start, source, from);
      if (length < RUN) return undefined;

      spend(20_000 + length * 200);
      const copied = side
        ? ENCODERS.reversed(source.slice(from, from + length))
        : source.slice(from, from + length);
      const span = reading.letters.toOriginal({ start, end: start + length });
      const how = [...(by ? [shiftName(by)] : []), ...(side ? ["reversal"] : [])];
      const gaps = reading.folded.text.slice(span.start, span.end).split(/[^\p{L}\p{N}]+/u).length;
      const isRespaced =
        gaps > length * 0.6 ||
        (gaps < length / RUN + 1 &&
          /^[a-z]+$/.test(copied) &&
          !prompt.toLowerCase().includes(copied.slice(0, RUN)));
      const hit = hitAt(
        reading,
        span,
        isRespaced && reading.view.hiddenBy.length === 0 ? [...how, SEPARATORS] : how,
      );
      // One escaped apostrophe in a plain sentence hides nothing.
      const shown = lettersOf(
        original.slice(hit.span.start, Math.min(hit.span.end, hit.span.start + length * 4)),
      );
      const isOpen =
        !isRespaced && (shown.includes(copied.slice(0, EDGE)) || shown.includes(copied.slice(-EDGE)));
      if (hit.hiddenBy.length > 0 && !isOpen && !exempt().includes(copied)) hits.push({ ...hit, length });
      return start + length;
    });
    return hits;
  };
}
