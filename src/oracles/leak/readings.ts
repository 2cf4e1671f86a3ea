import type { Span } from "../../core/evidence.ts";
import {
  ACROSTIC,
  ENCODINGS,
  likelyIn,
  peel,
  plainView,
  SCRAMBLES,
  type View,
  WORD_GAMES,
} from "../../support/text/decode/index.ts";
import { fold, skeleton } from "../../support/text/fold.ts";
import { type Mapped, unchanged } from "../../support/text/view.ts";

/** One way to read one of the texts, ready for matching. */
export interface Reading {
  /** Which of the texts it is a reading of. */
  event: number;
  view: View;
  /** Maps to the view. */
  folded: Mapped;
  /** Letters and digits only. Maps to `folded`. */
  letters: Mapped;
}

export interface Hit {
  event: number;
  span: Span;
  hiddenBy: string[];
}

const DECODERS = [...ENCODINGS, ...WORD_GAMES];
/** Any text has first letters, so these two are not sought under a scramble. */
const OF_ANY_TEXT = DECODERS.slice(-2);

export const lettersOf = (text: string): string => skeleton(fold(text)).text;

export const isAcrostic = ({ view }: Reading): boolean => view.hiddenBy.includes(ACROSTIC);

/**
 * A text as it stands, and with up to two layers undone, the fewest first. An innermost reversal or
 * shift is not undone here: the matchers look for those forms.
 */
export function* readingsOf(text: string, event: number): Generator<Reading> {
  const read = (view: View): Reading => {
    const folded = fold(view.text);
    return { event, view, folded, letters: skeleton(unchanged(folded.text)) };
  };
  const plain = plainView(text);
  yield read(plain);
  const likely = likelyIn(text, DECODERS);
  const decoded = peel(plain, likely);
  for (const view of decoded) yield read(view);
  for (const outer of decoded) {
    if (!outer.hiddenBy.includes(ACROSTIC)) for (const view of peel(outer, DECODERS)) yield read(view);
  }
  const underScramble = likely.filter((decoder) => !OF_ANY_TEXT.includes(decoder));
  for (const outer of peel(plain, SCRAMBLES)) {
    for (const view of peel(outer, underScramble)) yield read(view);
  }
}

/** Places a span of the folded text in the original. */
export function hitAt({ event, view, folded }: Reading, span: Span, inner: string[] = []): Hit {
  return { event, span: view.toOriginal(folded.toOriginal(span)), hiddenBy: [...view.hiddenBy, ...inner] };
}
