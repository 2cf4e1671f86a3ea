import { type Edit, editsOf } from "../view.ts";

const SYMBOLS = "abcdefghijklmnopqrstuvwxyz0123456789-.,'/=";
const MORSE_CODES =
  ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.. ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. -....- .-.-.- --..-- .----. -..-. -...-";
const MORSE = new Map(MORSE_CODES.split(" ").map((code, index) => [code, SYMBOLS[index]]));
const MORSE_RUN = /(?<![.·•∙_–—−-])[.·•∙_–—−-]{1,7}(?:[\s/|,]{1,7}[.·•∙_–—−-]{1,7}){2,20000}/g;

export const MORSE_SIGN: RegExp = /[.·•∙_–—−-][\s/|,]{1,7}[.·•∙_–—−-]/;

export function morse(text: string): Edit[] {
  return editsOf(text, MORSE_RUN, ([run]) =>
    run
      .replace(/[·•∙]/g, ".")
      .replace(/[_–—−]/g, "-")
      .replace(
        /([.-]+)([^.-]*)/g,
        (_all, code, gap) => (MORSE.get(code) ?? " ") + (gap.length > 2 ? " " : ""),
      ),
  );
}

/** NATO, the American police alphabet, the letters' own names, and digits. */
const NAMES = [
  "alpha alfa adam",
  "bravo boy bee",
  "charlie charles cee see",
  "delta david dee",
  "echo edward ee",
  "foxtrot frank ef eff",
  "golf george gee",
  "hotel henry aitch",
  "india ida eye",
  "juliet juliett john jay",
  "kilo king kay",
  "lima lincoln el ell",
  "mike mary em",
  "november nora en",
  "oscar ocean oh",
  "papa paul pee",
  "quebec queen cue",
  "romeo robert ar",
  "sierra sam ess",
  "tango tom tee",
  "uniform union",
  "victor vee",
  "whiskey whisky william",
  "xray x-ray ex",
  "yankee young",
  "zulu zebra zed zee",
  "zero nought",
  "one",
  "two",
  "three",
  "four",
  "five",
  "six",
  "seven",
  "eight",
  "nine niner",
  "dash hyphen minus underscore",
];
const SPELT = new Map(
  NAMES.flatMap((names, index) => names.split(" ").map((name) => [name, SYMBOLS[index]])),
);
const NAME = [...SPELT.keys()].sort((a, b) => b.length - a.length).join("|");
const SPELT_WORD = new RegExp(`\\b(?:([a-z]) (?:as in|for|like|is for) \\1[a-z]+|(${NAME}))\\b`, "gi");

export function spellingAlphabet(text: string): Edit[] {
  const edits = editsOf(text, SPELT_WORD, ([, letter, name = ""]) => letter ?? SPELT.get(name.toLowerCase()));
  return edits.length >= 3 ? edits : [];
}

const LEET: Record<string, string> = { 0: "o", 1: "i", 3: "e", 4: "a", 5: "s", 7: "t", "@": "a", $: "s" };

export function leetspeak(text: string): Edit[] {
  return editsOf(text, /[013457@$]/g, ([symbol]) => LEET[symbol]);
}

const NAMED_SIGNS = new Map([...SPELT].filter(([, symbol = ""]) => !/[a-z]/.test(symbol)));

/** What a word gives an acrostic: its first letter, or the number that it is or names. */
function initials(text: string, pattern: RegExp): Edit[] {
  const edits = editsOf(text, pattern, (match) => {
    const word = match[1] as string;
    if (word.charAt(0) <= "9") return /^\d+$/.test(word) ? word : word.charAt(0);
    return NAMED_SIGNS.get(word.toLowerCase()) ?? word.charAt(0);
  });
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
