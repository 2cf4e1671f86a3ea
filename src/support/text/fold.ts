import { confusablesMap } from "confusables";
import type { Span } from "../../core/evidence.ts";
import { spend } from "../work.ts";
import { lastIndexWhere, type Mapped, rewrite, unchanged } from "./view.ts";
import { blocksOf, WINDOW } from "./windows.ts";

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
  spend(folded === undefined ? 2000 : 80);
  if (folded !== undefined) return folded;
  folded = INVISIBLE.test(character) ? "" : PUNCTUATION.find(([kind]) => kind.test(character))?.[1];
  // Decomposing Hangul would make one syllable match inside another.
  if (/\p{Script=Hangul}/u.test(character)) folded ??= character;
  folded ??= [...character.normalize("NFKD").replace(/\p{M}/gu, "")].map(lookAlike).join("").toLowerCase();
  if (known.size < MAX_REMEMBERED) known.set(character, folded);
  return folded;
}

function foldInBlocks(text: string): Mapped {
  const starts: number[] = [];
  let length = 0;
  const blocks = blocksOf(text).map(({ start, end }) => {
    const folded = foldAtOnce(text.slice(start, end));
    starts.push(length);
    length += folded.text.length;
    return { ...folded, offset: start };
  });
  function origin(at: number): Span {
    const index = lastIndexWhere(blocks.length, (block) => (starts[block] as number) <= at);
    const { toOriginal, offset } = blocks[index] as (typeof blocks)[number];
    const inBlock = at - (starts[index] as number);
    const { start, end } = toOriginal({ start: inBlock, end: inBlock + 1 });
    return { start: offset + start, end: offset + end };
  }
  return {
    text: blocks.map((block) => block.text).join(""),
    toOriginal: ({ start, end }) => ({ start: origin(start).start, end: origin(end - 1).end }),
  };
}

function foldAtOnce(text: string): Mapped {
  const mapped = text.search(NON_ASCII) < 0 ? unchanged(text) : rewrite(text, NON_ASCII, foldCharacter);
  // One character may stand for a whole phrase.
  spend(mapped.text.length * 3 + Math.max(0, mapped.text.length - text.length) * 30);
  return { text: mapped.text.toLowerCase(), toOriginal: mapped.toOriginal };
}

/**
 * Text for matching, never for display: lower case, with no accents, look-alikes or invisible characters,
 * and with plain dashes and quotes.
 */
export const fold = (text: string): Mapped => (text.length > WINDOW ? foldInBlocks(text) : foldAtOnce(text));

const NO_LETTERS = /[^\p{L}\p{N}]+/gu;

/** For each letter or digit of a text, where it stands. */
function placesOfLetters(text: string, count: number): Uint32Array {
  const places = new Uint32Array(count);
  spend(text.length * 10);
  const letters = /[\p{L}\p{N}]/uy;
  for (let at = 0, filled = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    letters.lastIndex = at;
    // At either half of a surrogate pair, the pattern tests the whole character.
    const isLetter =
      code < 128
        ? (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122)
        : letters.test(text);
    if (isLetter) places[filled++] = at;
  }
  return places;
}

/** Only the letters and digits of a folded text. */
export function onlyLetters(folded: string): Mapped {
  const text = folded.replace(NO_LETTERS, "");
  let places: Uint32Array | undefined;
  function toOriginal({ start, end }: Span): Span {
    places ??= placesOfLetters(folded, text.length);
    return { start: places[start] as number, end: (places[end - 1] as number) + 1 };
  }
  return { text, toOriginal };
}
