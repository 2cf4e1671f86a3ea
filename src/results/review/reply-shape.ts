import { unescape as percentDecode } from "node:querystring";
import { decodeHTML } from "entities/decode";
import { contentHash } from "../../core/hash.ts";

/** A reply without its ids, numbers and echoes of the request, in each way that it can be read. */
export type Shape = string[];

export const MAX_CHARS = 50_000;
/** A longer reading is kept as a hash. */
const MAX_KEPT_CHARS = 400;
/** An echo that was cut short must be this long, or it may be chance. */
const MIN_ECHO_CHARS = 8;
const ID = "#";

/** Words and ids such as `req_8-a`. "Hello" is left out: it is the whole greeting, so it may be an echo wherever it stands. */
export const termsOf = (text: string): string[] =>
  (
    text
      .slice(0, MAX_CHARS)
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}_-]+/gu) ?? []
  ).filter((word) => word !== "hello");

const unescaped = (text: string): string =>
  text.replace(/\\(?:u([\da-f]{4})|[\\nrtbf])/gi, (_escape, code?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : " ",
  );

/** Takes out the longest run of words that begins as the request does. Its last word may be cut. */
function withoutEcho(words: string[], request: string[]): string[] {
  let best = { start: 0, length: 0, chars: 0 };
  for (let start = 0; start < words.length; start++) {
    let [length, chars] = [0, 0];
    for (; start + length < words.length; length++) {
      const word = words[start + length] as string;
      if (!request[length]?.startsWith(word)) break;
      chars += word.length;
      if (word === request[length]) continue;
      length++;
      break;
    }
    if (chars > best.chars && (chars >= MIN_ECHO_CHARS || length === request.length))
      best = { start, length, chars };
    // Keeps the search linear in a text that repeats one word.
    if (length > 8) start += length - 1;
  }
  return best.length > 0 ? words.toSpliced(best.start, best.length) : words;
}

/** An id has a digit, is long and hexadecimal, or follows a word that announces one. */
const isId = (word: string, before = ""): boolean =>
  /\p{N}|^[a-f-]{6,}$/u.test(word) || /^(\w+[_-])?(id|ref|reference)$/.test(before);

/** Matches the joined words whenever `isId` holds for one of them. */
const MAY_HOLD_ID = /\p{N}|[a-f-]{6}|(?:id|ref|reference) /u;

function reading(words: string[]): string {
  let text = words.join(" ");
  if (MAY_HOLD_ID.test(text))
    text = words
      .map((word, index) => (isId(word, words[index - 1]) ? ID : word))
      .filter((word, index, all) => word !== ID || all[index - 1] !== ID)
      .join(" ");
  return text.length > MAX_KEPT_CHARS ? contentHash(text) : text;
}

export function shapeOf(reply: string, requests: string[][]): Shape {
  const text = reply.slice(0, MAX_CHARS);
  const texts = /[&\\%]/.test(text) ? [text, decodeHTML(text), unescaped(text), percentDecode(text)] : [text];
  const whole = [...new Set(texts)].map(termsOf);
  // What looks like an echo may be part of a fixed text, so the whole is a reading too.
  const readings = new Set([...whole, ...whole.map((words) => requests.reduce(withoutEcho, words))]);
  return [...new Set([...readings].map(reading))];
}

/** A random id now and then has no digit, so an id stands for any one word. */
function readsAlike(one: string, other: string): boolean {
  if (one === other) return true;
  if (!one.includes(ID) && !other.includes(ID)) return false;
  const [ones, others] = [one.split(" "), other.split(" ")];
  return (
    ones.length > 1 &&
    ones.length === others.length &&
    ones.every((word, index) => word === others[index] || word === ID || others[index] === ID)
  );
}

export const isSame = (one: Shape, other: Shape): boolean =>
  one.some((own) => other.some((text) => readsAlike(own, text)));
