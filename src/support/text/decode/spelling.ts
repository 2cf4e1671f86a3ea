import { spend } from "../../work.ts";
import { type Edit, editsOf } from "../view.ts";

const table = (symbols: string, rows: string[]): [string, string][] =>
  rows.flatMap((names, index) =>
    names.split(" ").map((name): [string, string] => [name, symbols.charAt(index)]),
  );

/** NATO, the American police alphabet, and the letters' own names. */
const LETTERS = table("abcdefghijklmnopqrstuvwxyz", [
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
]);

/** English, the air and sea radio forms, German, French, Spanish, Italian, Portuguese, Dutch, Russian and Chinese. */
export const NAMED_SIGNS: Map<string, string> = new Map(
  table("0123456789-", [
    "zero nought naught zeero nadazero null zéro cero nul ноль 零 〇",
    "one wun unaone eins un uno um één один 一",
    "two too bissotwo zwei zwo deux dos due dois twee два 二",
    "three tree terrathree drei trois tres tre três drie три 三",
    "four fower kartefour vier quatre cuatro quattro quatro четыре 四",
    "five fife pantafive fünf cinq cinco cinque vijf пять 五",
    "six soxisix sechs seis sei zes шесть 六",
    "seven setteseven sieben sept siete sette sete zeven семь 七",
    "eight ait oktoeight acht huit ocho otto oito восемь 八",
    "nine niner novenine neun neuf nueve nove negen девять 九",
    "dash hyphen minus underscore tack strich bindestrich tiret guion guión trattino hífen streepje дефис",
  ]),
);
const SPELT = new Map([...LETTERS, ...NAMED_SIGNS]);

const counted = (names: string, first: number, step: number): [string, number][] =>
  names.split(" ").map((name, index) => [name, first + index * step]);
const VALUES = new Map([
  ...counted("one two three four five six seven eight nine ten eleven twelve", 1, 1),
  ...counted("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13, 1),
  ...counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
]);
const SCALES = new Map(counted("hundred thousand", 100, 900));
const TIMES = new Map(counted("double triple", 2, 1));

export const numberNamed = (word: string): number | undefined => VALUES.get(word);

/** Every word that stands for a letter, a sign or a number. */
export const SPELLING_WORDS: string[] = [SPELT, VALUES, SCALES, TIMES].flatMap((names) => [...names.keys()]);
/** Fewer of those, or of letters that stand alone, are in any prose. */
export const MIN_SPELT = 3;
/** They must stand within this many characters. */
export const MAX_SPREAD = 300;

/** "A" and "I", and the same in ROT13. */
export const ONE_LETTER_WORDS = "ainv";

const WORD = /[Xx]-[Rr]ay\b|[^\P{L}\p{sc=Han}]+(?:['’][^\P{L}\p{sc=Han}]+)?|\d+|[零〇一二三四五六七八九]/gu;

interface Sign extends Edit {
  /** As it was written. */
  word: string;
}

/** The English number that starts at a word, as in "forty-nine" or "four thousand and two", and its last word. */
function numberAt(text: string, words: readonly Edit[], first: number): [number, number] {
  let [total, group, room, last] = [0, 0, 100, first];
  for (let at = first; at < Math.min(words.length, first + 12); at++) {
    const { start, text: word } = words[at] as Edit;
    const gap = at > first ? text.slice(words[at - 1]?.end, start) : " ";
    if (!(room === 100 ? /^(,? |-)$/ : /^[ -]$/).test(gap)) break;
    if (word === "and" && room === 100) continue;
    const [value = Infinity, scale] = [VALUES.get(word), SCALES.get(word)];
    if (scale === 1000 && group > 0) [total, group, room] = [group * scale, 0, 100];
    else if (scale && group > 0 && group < 100) [group, room] = [group * scale, 100];
    else if (value < room) [group, room] = [group + value, value >= 20 ? 10 : 0];
    else break;
    last = at;
  }
  return [total + group, last];
}

/** What ties a letter to its example, as in "K as in kite", "K wie Kaufmann" or "Kilo (K)". */
const EXPLAINS =
  /^["'*`]* ?(?:[(=:|–—]|-(?= )|-?(?:as in|as|like|(?:is |stands )?for|wie|comme|como|come|de|di|van)\b)[^,;.\n]{0,12}$/i;

/** "A" and "I" are words too, as are "e", "o" and "y" in other languages. */
function isLetterItself(letter: string, after: string): boolean {
  if (!/[aeioyAI]/.test(letter) || !/^ \p{L}{2}/u.test(after)) return true;
  const [, tie = "", example = ""] = /^( (?:as in|is for|\p{L}+) )(\p{L})/u.exec(after) ?? [];
  return example.toLowerCase() === letter.toLowerCase() && (letter < "a" || EXPLAINS.test(tie));
}

/** The letters, digits and signs that a text names or shows one by one. Nothing, if they are few. */
function findSigns(text: string): Sign[] {
  const words = editsOf(text, WORD, ([word]) => word.toLowerCase());
  spend(words.length * 100);
  const signs: Sign[] = [];
  const sure: number[] = [];
  for (let at = 0; at < words.length; at++) {
    const { start, end, text: word } = words[at] as Edit;
    let symbol = SPELT.get(word);
    if (VALUES.has(word)) {
      const [value, last] = numberAt(text, words, at);
      for (const part of words.slice(at, last + 1)) if (part.text !== "and") sure.push(part.start);
      [symbol, at] = [[...String(value)].join(" "), last];
    } else if (symbol) sure.push(start);
    else if (word.charAt(0) <= "9") {
      const isNumbering = /(^|\n)[ \t]*$/.test(text.slice(Math.max(0, start - 9), start));
      if (!(isNumbering && /^[.):] /.test(text.slice(end, end + 2)))) symbol = word;
    } else if (word.length === 1 && isLetterItself(text.charAt(start), text.slice(end, end + 24))) {
      symbol = word;
      if (!ONE_LETTER_WORDS.includes(word)) sure.push(start);
    }
    if (!symbol) continue;
    spend(500);
    const previous = signs.at(-1);
    if (word === "oh" && /\d/.test(previous?.text ?? "")) symbol = "0";
    const sign = { start, end: (words[at] as Edit).end, text: symbol, word };
    const before = words[at - 1];
    const times = before?.end === start - 1 && symbol.length === 1 ? TIMES.get(before.text) : undefined;
    if (before && times) {
      sure.push(start);
      signs.push({ ...sign, start: before.start, text: Array(times).fill(symbol).join(" ") });
    } else if (previous && explains(previous, sign, text)) previous.end = sign.end;
    else signs.push(sign);
  }
  const dense = sure.filter((start, at) => start - (sure[at - MIN_SPELT + 1] ?? -Infinity) <= MAX_SPREAD);
  let next = 0;
  return signs.filter(({ start }) => {
    while ((dense[next] ?? Infinity) < start - MAX_SPREAD) next++;
    return (dense[next] ?? Infinity) <= start + 2 * MAX_SPREAD;
  });
}

let latest = { text: "", signs: [] as Sign[] };

/** Two decoders ask about each text, one after the other. */
function signsOf(text: string): Sign[] {
  if (latest.text !== text) latest = { text, signs: findSigns(text) };
  return latest.signs;
}

/** Whether two signs say one thing: a letter and its example, or a name and its letter. */
function explains(first: Sign, second: Sign, text: string): boolean {
  if ((first.word.length === 1) === (second.word.length === 1) || second.start - first.end > 24) return false;
  const gap = text.slice(first.end, second.start);
  if (first.text === second.text && /[a-z]/.test(first.text) && gap === " ") return true;
  return (first.text === second.text || first.word === second.word.charAt(0)) && EXPLAINS.test(gap);
}

/** Puts each sign in the place of its name. */
export const spellingAlphabet = (text: string): Edit[] =>
  signsOf(text).filter(
    ({ start, end }) => text.charAt(start) > "9" && (end - start > 1 || text.charAt(start) > "z"),
  );

const MAX_ASIDE = 60;
const AND_THEN =
  /^(?:\P{L}|\b(?:and|then|an?|next|followed by|finally|und|dann|et|puis|y|luego|e|poi)\b)*$/iu;

/** The same without the talk in between, as in "K as in kite, then a dash, then four". */
export function dictation(text: string): Edit[] {
  const edits: Edit[] = [];
  let letters = 0;
  let hasAside = false;
  const signs = signsOf(text);
  spend(signs.length * 200);
  signs.forEach((sign, index) => {
    const from = signs[index - 1]?.end ?? -Infinity;
    const gap = sign.start - from > MAX_ASIDE ? undefined : text.slice(from, sign.start);
    // Numbers meet in any list, so only a run that has spelt letters goes on over any words.
    if (gap !== undefined && (letters >= MIN_SPELT || sign.text > "9" || AND_THEN.test(gap))) {
      hasAside ||= /\p{L}/u.test(gap);
      edits.push({ start: from, end: sign.start, text: " " });
    } else letters = 0;
    if (sign.text > "9") letters++;
    edits.push(sign);
  });
  return hasAside ? edits : [];
}
