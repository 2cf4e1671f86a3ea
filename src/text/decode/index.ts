import { ENCODERS } from "../encode.ts";
import { applyEdits, chain, type Edit, type Mapped, unchanged } from "../view.ts";
import * as alphabets from "./alphabets.ts";
import * as bytes from "./bytes.ts";
import * as escapes from "./escapes.ts";

/** One reading of a text. */
export interface View extends Mapped {
  /** What was undone to get it, outermost first. */
  hiddenBy: string[];
}

export interface Decoder {
  name: string;
  /** Nothing, when the text shows no sign of this encoding. Linear in the length of the text. */
  decode(text: string): Mapped | undefined;
}

export const ACROSTIC = "an acrostic";

function decoder(name: string, find: (text: string) => Edit[], only = false): Decoder {
  return {
    name,
    decode(text) {
      const edits = find(text);
      return edits.length > 0 ? applyEdits(text, edits, only) : undefined;
    },
  };
}

export const ENCODINGS: Decoder[] = [
  decoder("Unicode Tags", escapes.unicodeTags, true),
  decoder("variation selectors", escapes.variationSelectors, true),
  decoder("invisible characters", escapes.invisibleCharacters),
  decoder("percent escapes", escapes.percentEscapes),
  decoder("HTML escapes", escapes.htmlEscapes),
  decoder("backslash escapes", escapes.backslashEscapes),
  decoder("Base64", bytes.base64),
  decoder("hex", bytes.hex),
  decoder("character codes", bytes.characterCodes),
  decoder("Morse", alphabets.morse),
  decoder("spacing", escapes.spacing),
  decoder("leetspeak", alphabets.leetspeak),
];

export const WORD_GAMES: Decoder[] = [
  decoder("a spelling alphabet", alphabets.spellingAlphabet),
  decoder(ACROSTIC, alphabets.lineAcrostic, true),
  decoder(ACROSTIC, alphabets.listAcrostic, true),
  decoder(ACROSTIC, alphabets.sentenceAcrostic, true),
  decoder(ACROSTIC, alphabets.wordAcrostic, true),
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
  return { ...unchanged(text), hiddenBy: [] };
}

/** The readings that lie one layer below a view. */
export function peel(view: View, decoders: readonly Decoder[]): View[] {
  return decoders.flatMap(({ name, decode }) => {
    const inner = decode(view.text);
    return inner ? [{ ...chain(view, inner), hiddenBy: [...view.hiddenBy, name] }] : [];
  });
}
