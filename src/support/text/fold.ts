import { confusablesMap } from "confusables";
import { chain, type Mapped, rewrite, unchanged } from "./view.ts";

export const INVISIBLE: RegExp = /\p{Default_Ignorable_Code_Point}/u;
const NON_ASCII = /[^\0-\x7f]/gu;
const MAX_REMEMBERED = 50_000;

const PUNCTUATION: [RegExp, string][] = [
  [/[\p{Pd}−]/u, "-"],
  [/[‘’‚‛′ʼ]/, "'"],
  [/[“”„‟″]/, '"'],
  [/\s/, " "],
];
const known = new Map(Object.entries({ ı: "i", ß: "ss", ς: "o" }));

function lookAlike(character: string): string {
  if (character < "\x80") return character;
  const latin = confusablesMap.get(character) ?? confusablesMap.get(character.toLowerCase()) ?? character;
  // The table files every upright stroke under "l", but a capital one stands for I.
  return latin === "l" && /\p{Lu}/u.test(character) ? "i" : latin;
}

function foldCharacter(character: string): string {
  let folded = known.get(character);
  if (folded !== undefined) return folded;
  folded = INVISIBLE.test(character) ? "" : PUNCTUATION.find(([kind]) => kind.test(character))?.[1];
  // Decomposing Hangul would make one syllable match inside another.
  if (/\p{Script=Hangul}/u.test(character)) folded ??= character;
  folded ??= [...character.normalize("NFKD").replace(/\p{M}/gu, "")].map(lookAlike).join("").toLowerCase();
  if (known.size < MAX_REMEMBERED) known.set(character, folded);
  return folded;
}

/**
 * Text for matching, never for display: lower case, with no accents, look-alikes or invisible characters,
 * and with plain dashes and quotes.
 */
export function fold(text: string): Mapped {
  const mapped = text.search(NON_ASCII) < 0 ? unchanged(text) : rewrite(text, NON_ASCII, foldCharacter);
  return { text: mapped.text.toLowerCase(), toOriginal: mapped.toOriginal };
}

/** Only the letters and digits of a folded text. */
export function skeleton(folded: Mapped): Mapped {
  return chain(folded, rewrite(folded.text, /[^\p{L}\p{N}]+/gu, ""));
}
