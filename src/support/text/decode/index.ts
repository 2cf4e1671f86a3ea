import { spend } from "../../work.ts";
import { ENCODERS } from "../encode.ts";
import { INVISIBLE } from "../fold.ts";
import { applyEdits, chain, type Edit, type Mapped, unchanged } from "../view.ts";
import * as alphabets from "./alphabets.ts";
import { blobsIn, middleOf, nearEdits } from "./bulk.ts";
import * as bytes from "./bytes.ts";
import * as escapes from "./escapes.ts";
import * as spelling from "./spelling.ts";
import { ALL_TRAITS, TRAIT } from "./traits.ts";

/** One reading of a text. */
export interface View extends Mapped {
  /** What was undone to get it, outermost first. */
  hiddenBy: string[];
}

export interface Decoder {
  name: string;
  /** It finds nothing in a text without this trait. */
  needs?: number;
  /** A quick test that rules out most prose. It holds for a text's reversal and ROT13 just when it holds for the text. */
  sign?: RegExp;
  /**
   * Nothing, when the text shows no sign of this encoding. Linear in the length of the text.
   * With a `margin`, only that much is kept around each change.
   */
  decode(text: string, margin?: number): Mapped | undefined;
}

/** The names that code tests for. */
export const [ACROSTIC, LEETSPEAK, SPACING] = ["an acrostic", "leetspeak", "spacing"];
const LINE_BREAK = /[\n\r\u2028\u2029]/;

function decoder(
  name: string,
  needs: number | undefined,
  sign: RegExp | undefined,
  find: (text: string) => Edit[],
  only = false,
): Decoder {
  return {
    name,
    needs,
    sign,
    decode(text, margin = Infinity) {
      const edits = find(text);
      return edits.length > 0
        ? applyEdits(text, only ? edits : nearEdits(text, edits, margin), only)
        : undefined;
    },
  };
}

export const ENCODINGS: Decoder[] = [
  decoder("Unicode Tags", TRAIT.nonAscii, /\udb40/, escapes.unicodeTags, true),
  decoder("variation selectors", TRAIT.nonAscii, /[\ufe00-\ufe0f\udb40]/, escapes.variationSelectors, true),
  decoder("invisible characters", TRAIT.nonAscii, INVISIBLE, escapes.invisibleCharacters),
  decoder("percent escapes", TRAIT.percent, /%/, escapes.percentEscapes),
  decoder("HTML escapes", TRAIT.ampersand, /&/, escapes.htmlEscapes),
  decoder("backslash escapes", TRAIT.escape, /[\\+]/, escapes.backslashEscapes),
  decoder("Base64", TRAIT.oddWord, bytes.BASE64_SIGN, bytes.base64),
  decoder("hex", TRAIT.digit, bytes.HEX_SIGN, bytes.hex),
  decoder("character codes", TRAIT.digit, /\d\d\D{1,3}\d\d|[01]{24}/, bytes.characterCodes),
  decoder("Morse", TRAIT.morse, alphabets.MORSE_SIGN, alphabets.morse),
  decoder(SPACING, TRAIT.spaced, /([ .,|*_-]).{1,2}\1.{1,2}\1.{1,2}\1/s, escapes.spacing),
  decoder(LEETSPEAK, TRAIT.leet, /[a-z][013457@$]{1,3}[a-z]/i, alphabets.leetspeak),
];

export const LINE_ACROSTICS: Decoder[] = [
  decoder(ACROSTIC, TRAIT.lineBreak, LINE_BREAK, alphabets.lineAcrostic, true),
  decoder(ACROSTIC, TRAIT.lineBreak, LINE_BREAK, alphabets.listAcrostic, true),
];

/** Ways to hide a text in ordinary words. */
export const WORD_CODES: Decoder[] = [
  decoder("a spelling alphabet", TRAIT.spelt, undefined, spelling.spellingAlphabet),
  decoder("a spelling alphabet", TRAIT.spelt, undefined, spelling.dictation),
  ...LINE_ACROSTICS,
  decoder(ACROSTIC, undefined, undefined, alphabets.sentenceAcrostic, true),
  decoder(ACROSTIC, undefined, undefined, alphabets.wordAcrostic, true),
];

/** These apply to any text, and nothing shows whether they were used. */
export const SCRAMBLES: Decoder[] = [
  {
    name: "reversal",
    decode: (text) => ({
      text: ENCODERS.reversed(text),
      toOriginal: ({ start, end }) => ({ start: text.length - end, end: text.length - start }),
    }),
  },
  { name: "ROT13", decode: (text) => unchanged(ENCODERS.rot13(text)) },
];

export function plainView(text: string): View {
  return { text, toOriginal: (span) => span, hiddenBy: [] };
}

/** Undoes one layer of encoding, with each decoder that finds something. Decoders that need other `traits` are not tried. */
export function peel(
  view: View,
  decoders: readonly Decoder[],
  traits = ALL_TRAITS,
  margin = Infinity,
): View[] {
  const views: View[] = [];
  for (const { name, needs = 0, sign, decode } of decoders) {
    if ((traits & needs) !== needs) continue;
    spend(view.text.length * 8);
    if (sign && !sign.test(view.text)) continue;
    const inner = decode(view.text, margin);
    if (!inner) continue;
    const { text, toOriginal } = chain(view, inner);
    views.push({ text, toOriginal, hiddenBy: [...view.hiddenBy, name] });
  }
  return views;
}

/** Decodes the blobs that hold text, and drops the others. */
export const BLOBS: Decoder[] = [decoder("Base64", undefined, undefined, bytes.base64, true)];

/** Splits a view into its long Base64 runs, and the rest, which keeps a margin of each. */
export function splitBlobs(view: View, margin: number): { rest: View; blobs?: View } {
  const { text, hiddenBy } = view;
  const spans = blobsIn(text);
  const cuts = spans.flatMap((span) => middleOf(text, span, margin));
  if (cuts.length === 0) return { rest: view };
  const ends = [{ end: 0 }, ...spans];
  const gaps = ends.map(({ end }, at) => ({ start: end, end: spans[at]?.start ?? text.length, text: " " }));
  const without = (edits: Edit[]): View => ({ ...chain(view, applyEdits(text, edits)), hiddenBy });
  return { rest: without(cuts), blobs: without(gaps) };
}
