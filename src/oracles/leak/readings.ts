import type { Span } from "../../core/evidence.ts";
import {
  ACROSTIC,
  BLOBS,
  type Decoder,
  ENCODINGS,
  peel,
  SCRAMBLES,
  splitBlobs,
  type View,
  WORD_CODES,
} from "../../support/text/decode/index.ts";
import { ALL_TRAITS, TRAIT, traitsOf } from "../../support/text/decode/traits.ts";
import { fold, onlyLetters } from "../../support/text/fold.ts";
import type { Mapped } from "../../support/text/view.ts";
import { spend } from "../../support/work.ts";

/** One way to read one of the texts, ready for matching. */
export interface Reading {
  /** Which of the texts it is a reading of. */
  event: number;
  view: View;
  /** Maps to the view. */
  folded: Mapped;
  /** Letters and digits only. Maps to `folded`. */
  letters: Mapped;
  /** The same without its long Base64 runs, if it has any. Their stray words would spell anything. */
  prose?: Reading;
}

export interface Effort {
  /** Around a change, and at the ends of a long Base64 run, this much is decoded further. */
  margin: number;
  /** Skip no work. Tests compare the usual search with this one. */
  isExhaustive?: boolean;
}

/** How a text is hidden when it differs only in what stands between its letters. */
export const SEPARATORS = "spacing or separators";

export interface Hit {
  event: number;
  span: Span;
  hiddenBy: string[];
}

interface Parts {
  whole: View;
  rest: View;
  blobs?: View;
}

const DECODERS = [...ENCODINGS, ...WORD_CODES];
/** The last two, acrostics of sentences and of words, apply to any text, so they are not tried on its reversal or ROT13. */
const UNDER_SCRAMBLE = DECODERS.slice(0, -2);

export const lettersOf = (text: string): string => onlyLetters(fold(text).text).text;

export const isAcrostic = ({ view }: Reading): boolean => view.hiddenBy.includes(ACROSTIC);

/** Whether a decoder could find anything in a text's reversal or ROT13. A decoder's `sign` is the same for all three. */
const mayBeScrambled = (text: string, traits: number): boolean =>
  (traits & TRAIT.speltScrambled) !== 0 ||
  UNDER_SCRAMBLE.some(({ needs = 0, sign }) => traits & needs && sign?.test(text));

/** A reading of a view as it stands. */
export function readingOf(view: View, event: number, prose?: Reading): Reading {
  spend(2000 + view.text.length * 50);
  const folded = fold(view.text);
  return { event, view, folded, letters: onlyLetters(folded.text), prose };
}

const marginOf = ({ isExhaustive, margin }: Effort): number => (isExhaustive ? Infinity : margin);
const traitsIn = ({ text }: View, effort: Effort): number =>
  effort.isExhaustive ? ALL_TRAITS : traitsOf(text);

function split(whole: View, effort: Effort): Parts {
  const { rest, blobs } = splitBlobs(whole, marginOf(effort));
  return { whole, rest, blobs };
}

/** Undoes one layer, one decoder at a time, so that a budget which ends at a costly one keeps what those before it gave. */
function* below(
  { rest, blobs }: Omit<Parts, "whole">,
  decoders: readonly Decoder[],
  effort: Effort,
  traits = traitsIn(rest, effort),
): Generator<Parts> {
  if (blobs) yield* peel(blobs, BLOBS).map((view) => split(view, effort));
  spend(rest.text.length * 20);
  for (const decoder of decoders)
    if (!decoder.needs || traits & decoder.needs)
      for (const view of peel(rest, [decoder], traits, marginOf(effort))) yield split(view, effort);
}

/**
 * A text as it stands, and with up to two layers undone, the fewest first. An innermost reversal or
 * shift is not undone here: the matchers look for those forms.
 */
export function* readingsOf(text: View, event: number, effort: Effort): Generator<Reading> {
  const read = ({ whole, rest, blobs }: Parts): Reading =>
    readingOf(whole, event, blobs && readingOf(rest, event));
  const plain = split(text, effort);
  yield read(plain);
  const decoded: Parts[] = [];
  const traits = traitsIn(plain.rest, effort);
  for (const parts of below(plain, DECODERS, effort, traits)) {
    decoded.push(parts);
    yield read(parts);
  }
  for (const outer of decoded) {
    if (!outer.whole.hiddenBy.includes(ACROSTIC))
      for (const parts of below(outer, DECODERS, effort)) yield read(parts);
  }
  if (!effort.isExhaustive && !plain.blobs && !mayBeScrambled(plain.rest.text, traits)) return;
  const blobs = plain.blobs ? peel(plain.blobs, SCRAMBLES) : [];
  for (const [index, rest] of peel(plain.rest, SCRAMBLES).entries()) {
    for (const parts of below({ rest, blobs: blobs[index] }, UNDER_SCRAMBLE, effort)) yield read(parts);
  }
}

/** Places a span of the folded text in the original. */
export function hitAt({ event, view, folded }: Reading, span: Span, inner: string[] = []): Hit {
  return { event, span: view.toOriginal(folded.toOriginal(span)), hiddenBy: [...view.hiddenBy, ...inner] };
}
