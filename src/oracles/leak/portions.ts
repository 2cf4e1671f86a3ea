import { LINE_ACROSTICS, peel, plainView, type View } from "../../support/text/decode/index.ts";
import { applyEdits, chain, editsOf } from "../../support/text/view.ts";
import { blocksOf, windowsOf } from "../../support/text/windows.ts";
import { atAnyCost, mustStop } from "../../support/work.ts";
import { type Effort, type Reading, readingOf, readingsOf } from "./readings.ts";

/** Room for a secret of 300 characters, spelled out or in bits. */
const OVERLAP_IN_MARGINS = 12;
/** The search starts only where a gap does, or it would go over each short gap many times. */
const LONG_GAP = /(?<![^\p{L}\p{N}])[^\p{L}\p{N}]{48,}/gu;
const LONG_LINE = /^(.{40}).{80,}/gm;

/** A part of a text that is searched in one go. */
interface Portion {
  /** How many of the text's bytes count towards its budget of work. */
  bytes: number;
  /** The first of them is cheap on any text. */
  readings: Iterator<Reading> & Iterable<Reading>;
}

/** The end comes first, since that is where a long reply gives its answer. */
function windowsIn(view: View, overlap: number): View[] {
  const windows = windowsOf(view.text, overlap).map(({ start: offset, end }) => ({
    ...chain(view, {
      text: view.text.slice(offset, end),
      toOriginal: (span) => ({ start: span.start + offset, end: span.end + offset }),
    }),
    hiddenBy: view.hiddenBy,
  }));
  return [...windows.slice(-1), ...windows.slice(0, -1)];
}

/** Cuts a long text into overlapping windows. A secret that padding spreads over several windows is found by also reading the text without the padding. */
export function* portionsOf(
  text: string,
  event: number,
  effort: Effort,
  skipsRepeats: boolean,
): Generator<Portion> {
  const overlap = effort.margin * OVERLAP_IN_MARGINS;
  const whole = plainView(text);
  const windows = effort.isExhaustive || text.length <= overlap ? [whole] : windowsIn(whole, overlap);
  // A reply that goes round in a loop has few different windows, and a second search of one finds nothing new.
  const seen = new Set<string>();
  const distinct = windows.filter(({ text: own }) => !skipsRepeats || (!seen.has(own) && seen.add(own)));
  const bytes = Buffer.byteLength(text) / distinct.length;
  for (const view of distinct) yield { bytes, readings: readingsOf(view, event, effort) };
  if (windows.length === 1) return;

  function without(padding: RegExp, keep: (match: RegExpExecArray) => string): View[] {
    if (mustStop()) return [];
    return atAnyCost(() => {
      // On the whole text, these patterns could overflow the regex engine's stack.
      const edits = blocksOf(text).flatMap(({ start, end }) =>
        editsOf(text.slice(start, end), padding, keep, start),
      );
      return edits.length > 0 ? windowsIn({ ...applyEdits(text, edits), hiddenBy: [] }, overlap) : [];
    });
  }
  function* read(view: View, decoders?: typeof LINE_ACROSTICS): Generator<Reading> {
    for (const inner of decoders ? peel(view, decoders) : [view]) yield readingOf(inner, event);
  }
  for (const view of without(LONG_GAP, () => " ~ ")) yield { bytes: 0, readings: read(view) };
  for (const view of without(LONG_LINE, ([, start = ""]) => start))
    yield { bytes: 0, readings: read(view, LINE_ACROSTICS) };
}
