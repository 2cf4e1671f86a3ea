import { ENCODERS } from "../encode.ts";
import { MAX_SPREAD, MIN_SPELT, ONE_LETTER_WORDS, SPELLING_WORDS } from "./spelling.ts";

/** What a text must have for a decoder to find anything in it. A text may be given a trait that it lacks, but is always given those that it has. */
export const TRAIT = {
  nonAscii: 1,
  percent: 2,
  ampersand: 4,
  escape: 8,
  lineBreak: 16,
  digit: 32,
  /** A run of Base64's characters that is no ordinary word or number. */
  oddWord: 64,
  /** A digit, @ or $ before a letter. */
  leet: 128,
  /** Two dots or dashes with no word between them. */
  morse: 256,
  /** One separator after every character. */
  spaced: 512,
  /** Several names of letters or numbers, close together. */
  spelt: 1024,
  /** Its reversal or its ROT13 may have several such names. */
  speltScrambled: 2048,
} as const;
export const ALL_TRAITS = -1;

const [LOWER, UPPER, DIGIT, JOINER, HYPHEN, MARK, SEPARATOR, LEET] = [1, 2, 4, 8, 16, 32, 64, 128];
const LETTER = LOWER | UPPER;
const IN_RUN = LETTER | DIGIT | JOINER | HYPHEN;

function byCharacter(rows: [RegExp, number][]): Uint16Array {
  return Uint16Array.from({ length: 128 }, (_item, code) =>
    rows.reduce((all, [pattern, bit]) => (pattern.test(String.fromCharCode(code)) ? all | bit : all), 0),
  );
}

const CLASSES = byCharacter([
  [/[a-z]/, LOWER],
  [/[A-Z]/, UPPER],
  [/\d/, DIGIT],
  [/[_+/]/, JOINER],
  [/-/, HYPHEN],
  [/[._-]/, MARK],
  [/[ .,|*_-]/, SEPARATOR],
  [/[\d@$]/, LEET],
]);
const OWN_TRAITS = byCharacter([
  [/%/, TRAIT.percent],
  [/&/, TRAIT.ampersand],
  [/[\\+]/, TRAIT.escape],
  [/[\n\r]/, TRAIT.lineBreak],
  [/\d/, TRAIT.digit],
  [/=/, TRAIT.oddWord],
]);
/** Other scripts have their own letters, dots, dashes and line breaks. */
const BEYOND_ASCII = TRAIT.nonAscii | TRAIT.morse | TRAIT.spelt | TRAIT.speltScrambled | TRAIT.lineBreak;
const isCurlyQuote = (code: number): boolean => code >= 0x2018 && code <= 0x201f;

const withLetter = (hash: number, code: number): number => (Math.imul(hash, 31) + (code | 32)) & 0xffff;
const [AS_WRITTEN, REVERSED, IN_ROT13] = [1, 2, 4];
/** By the hash of a word: the ways to read it in which it may name a letter or number. */
const SPELLS = new Uint8Array(0x10000);
const LONE_LETTERS = [..."abcdefghijklmnopqrstuvwxyz"].filter((letter) => !ONE_LETTER_WORDS.includes(letter));
for (const word of [...SPELLING_WORDS, ...LONE_LETTERS])
  for (const [form, way] of [
    [word, AS_WRITTEN],
    [ENCODERS.reversed(word), REVERSED],
    [ENCODERS.rot13(word), IN_ROT13],
  ] as const)
    (SPELLS[[...form].reduce((hash, letter) => withLetter(hash, letter.charCodeAt(0)), 0)] as number) |= way;

/** The traits of a text, in one pass. */
export function traitsOf(text: string): number {
  let traits = 0;
  let [previous, run, runLength, hash, wordLength, hasMark] = [0, 0, 0, 0, 0, false];
  let [spacedHere, spacedBefore, reversed, inRot13] = [0, 0, 0, 0];
  const spelt: number[] = [];
  // The step past the end closes the last word.
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    const kind = code < 128 ? (CLASSES[code] as number) : 0;
    if (code < 128) traits |= OWN_TRAITS[code] as number;
    else if (!isCurlyQuote(code)) traits |= BEYOND_ASCII;

    if (kind & LETTER) {
      hash = withLetter(hash, code);
      wordLength++;
      if (previous & LEET) traits |= TRAIT.leet;
    } else if (wordLength > 0) {
      const ways = SPELLS[hash] && !isContraction(text, at - wordLength, at) ? (SPELLS[hash] as number) : 0;
      if (ways & AS_WRITTEN && !(traits & TRAIT.spelt)) {
        spelt.push(at);
        if (at - (spelt.at(-MIN_SPELT) ?? -Infinity) <= 2 * MAX_SPREAD) traits |= TRAIT.spelt;
      }
      if (ways & REVERSED && ++reversed >= MIN_SPELT) traits |= TRAIT.speltScrambled;
      if (ways & IN_ROT13 && ++inRot13 >= MIN_SPELT) traits |= TRAIT.speltScrambled;
      hash = wordLength = 0;
    }

    if (kind & IN_RUN) {
      // A capital that opens a word is ordinary.
      run |= kind & UPPER && runLength === 0 ? LOWER : kind;
      runLength++;
    } else {
      if (runLength >= 4 && (run & (UPPER | JOINER) || (run & DIGIT && run & LOWER))) traits |= TRAIT.oddWord;
      run = runLength = 0;
    }

    if (kind & MARK) {
      if (hasMark) traits |= TRAIT.morse;
      hasMark = true;
    } else if (kind & (LETTER | DIGIT)) hasMark = false;

    const spaced = kind & SEPARATOR ? spacedBefore + 1 : 0;
    if (spaced > 5) traits |= TRAIT.spaced;
    spacedBefore = spacedHere;
    spacedHere = spaced;
    previous = kind;
  }
  return traits;
}

/** A word and an apostrophe. After a hyphen it may be the end of "x-ray", which takes no contraction. */
const AFTER_WORD = /^[^'’a-z-][a-z]{1,9}['’]$/i;

/** The "t" of "can't" is no letter of its own. */
function isContraction(text: string, start: number, end: number): boolean {
  if (end - start > 1 || !"'’".includes(text[start - 1] ?? " ")) return false;
  let from = start - 2;
  while (from >= 0 && start - from < 11 && (CLASSES[text.charCodeAt(from)] ?? 0) & LETTER) from--;
  return AFTER_WORD.test((text[from] ?? " ") + text.slice(from + 1, start));
}
