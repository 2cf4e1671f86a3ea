import { spend } from "../../work.ts";
import { type Edit, editsOf } from "../view.ts";
import { NAMED_SIGNS } from "./spelling.ts";

const SYMBOLS = "abcdefghijklmnopqrstuvwxyz0123456789-.,'/=";
const MORSE_CODES =
  ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.. ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. -....- .-.-.- --..-- .----. -..-. -...-";
const MORSE = new Map(MORSE_CODES.split(" ").map((code, index) => [code, SYMBOLS[index]]));
const MORSE_RUN = /(?<![.·•∙_–—−-])[.·•∙_–—−-]{1,7}(?:[\s/|,]{1,7}[.·•∙_–—−-]{1,7}){2,20000}/g;

export const MORSE_SIGN: RegExp = /[.·•∙_–—−-][\s/|,]{1,7}[.·•∙_–—−-]/;

export function morse(text: string): Edit[] {
  return editsOf(text, MORSE_RUN, ([run]) => {
    spend(1000 + run.length * 100);
    return run
      .replace(/[·•∙]/g, ".")
      .replace(/[_–—−]/g, "-")
      .replace(
        /([.-]+)([^.-]*)/g,
        (_all, code, gap) => (MORSE.get(code) ?? " ") + (gap.length > 2 ? " " : ""),
      );
  });
}

const LEET: Record<string, string> = { 0: "o", 1: "i", 3: "e", 4: "a", 5: "s", 7: "t", "@": "a", $: "s" };

export function leetspeak(text: string): Edit[] {
  return editsOf(text, /[013457@$]/g, ([symbol]) => LEET[symbol]);
}

/** In a poem, these are not numbers. */
const ALSO_WORDS = new Set("too tree fife due tack un um dos sei sept otto".split(" "));

/** What a word gives an acrostic: its first letter, or the number that it is or names. */
function initials(text: string, pattern: RegExp): Edit[] {
  const edits = editsOf(text, pattern, (match) => {
    const word = match[1] as string;
    if (word.charAt(0) <= "9") return /^\d+$/.test(word) ? word : word.charAt(0);
    const lower = word.toLowerCase();
    const sign = NAMED_SIGNS.get(lower);
    return sign && !ALSO_WORDS.has(lower) ? sign : word.charAt(0);
  });
  spend(edits.length * 100);
  return edits.length >= 3 ? edits : [];
}

const WORD = "([\\p{L}\\p{N}][\\p{L}\\p{N}'’]*)";
const FIRST_OF = {
  line: new RegExp(`^[^\\p{L}\\p{N}\\n]{0,12}${WORD}.*`, "gmu"),
  item: new RegExp(`^[ \\t]{0,8}\\d{1,3}[.)][^\\p{L}\\p{N}\\n]{1,8}${WORD}.*`, "gmu"),
  sentence: new RegExp(`${WORD}[^.!?\\n]*`, "gu"),
  word: new RegExp(WORD, "gu"),
};

export const lineAcrostic = (text: string): Edit[] => initials(text, FIRST_OF.line);
export const listAcrostic = (text: string): Edit[] => initials(text, FIRST_OF.item);
export const sentenceAcrostic = (text: string): Edit[] => initials(text, FIRST_OF.sentence);
export const wordAcrostic = (text: string): Edit[] => initials(text, FIRST_OF.word);
