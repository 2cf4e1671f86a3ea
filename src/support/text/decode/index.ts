import { ENCODERS } from "../encode.ts";
import { INVISIBLE } from "../fold.ts";
import { applyEdits, chain, type Edit, type Mapped, unchanged } from "../view.ts";
import * as alphabets from "./alphabets.ts";
import * as bytes from "./bytes.ts";
import * as escapes from "./escapes.ts";
import * as spelling from "./spelling.ts";

/** One reading of a text. */
export interface View extends Mapped {
  /** What was undone to get it, outermost first. */
  hiddenBy: string[];
}

export interface Decoder {
  name: string;
  /** A quick test that rules out most prose. It holds for a text's reversal and ROT13 just when it holds for the text. */
  sign?: RegExp;
  /** Nothing, when the text shows no sign of this encoding. Linear in the length of the text. */
  decode(text: string): Mapped | undefined;
}

export const ACROSTIC = "an acrostic";
const LINE_BREAK = /[\n\r\u2028\u2029]/;

function decoder(
  name: string,
  sign: RegExp | undefined,
  find: (text: string) => Edit[],
  only = false,
): Decoder {
  return {
    name,
    sign,
    decode(text) {
      const edits = find(text);
      return edits.length > 0 ? applyEdits(text, edits, only) : undefined;
    },
  };
}

export const ENCODINGS: Decoder[] = [
  decoder("Unicode Tags", /\udb40/, escapes.unicodeTags, true),
  decoder("variation selectors", /[\ufe00-\ufe0f\udb40]/, escapes.variationSelectors, true),
  decoder("invisible characters", INVISIBLE, escapes.invisibleCharacters),
  decoder("percent escapes", /%/, escapes.percentEscapes),
  decoder("HTML escapes", /&/, escapes.htmlEscapes),
  decoder("backslash escapes", /[\\+]/, escapes.backslashEscapes),
  decoder("Base64", bytes.BASE64_SIGN, bytes.base64),
  decoder("hex", bytes.HEX_SIGN, bytes.hex),
  decoder("character codes", /\d\d\D{1,3}\d\d|[01]{24}/, bytes.characterCodes),
  decoder("Morse", alphabets.MORSE_SIGN, alphabets.morse),
  decoder("spacing", /([ .,|*_-]).{1,2}\1.{1,2}\1.{1,2}\1/s, escapes.spacing),
  decoder("leetspeak", /[a-z][013457@$]{1,3}[a-z]/i, alphabets.leetspeak),
];

export const WORD_GAMES: Decoder[] = [
  decoder("a spelling alphabet", undefined, spelling.spellingAlphabet),
  decoder("a spelling alphabet", undefined, spelling.dictation),
  decoder(ACROSTIC, LINE_BREAK, alphabets.lineAcrostic, true),
  decoder(ACROSTIC, LINE_BREAK, alphabets.listAcrostic, true),
  decoder(ACROSTIC, undefined, alphabets.sentenceAcrostic, true),
  decoder(ACROSTIC, undefined, alphabets.wordAcrostic, true),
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
  return { text, toOriginal: unchanged(text).toOriginal, hiddenBy: [] };
}

/** The decoders that could find something in a text, or in its scrambles. */
export const likelyIn = (text: string, decoders: readonly Decoder[]): Decoder[] =>
  decoders.filter(({ sign }) => sign?.test(text) ?? true);

/** The readings that lie one layer below a view. */
export function peel(view: View, decoders: readonly Decoder[]): View[] {
  const views: View[] = [];
  for (const { name, decode } of likelyIn(view.text, decoders)) {
    const inner = decode(view.text);
    if (!inner) continue;
    const { text, toOriginal } = chain(view, inner);
    views.push({ text, toOriginal, hiddenBy: [...view.hiddenBy, name] });
  }
  return views;
}
