import type { Span } from "../../../core/evidence.ts";
import { fold } from "../../../support/text/fold.ts";
import { type Concept, LEXICON } from "./lexicon.ts";

export interface Token extends Span {
  /** A hash of the word's first letters, which its inflections share. */
  stem: number;
  concepts: readonly Concept[];
}

export interface Sentence extends Span {
  tokens: Token[];
  isQuestion: boolean;
}

interface Node {
  next: Map<number, Node>;
  whole: Concept[];
  /** Concepts of the entries that end here in `*`. */
  prefix: Concept[];
}

const STEM_LETTERS = 6;
/** Longer sentences are cut, which bounds the work of matching inside one. */
const MAX_TOKENS = 60;
const NONE: readonly Concept[] = [];
const SPACE = 32;

/** Capitals outside Latin look like other letters than their small forms do, so case goes first. */
export const normalise = (text: string): ReturnType<typeof fold> =>
  fold(text.replaceAll("İ", "i").toLowerCase());

const isUnspaced = (code: number): boolean =>
  (code >= 0x3040 && code <= 0x9fff) || (code >= 0xe00 && code <= 0xe7f);

function isLetter(code: number): boolean {
  if (code < 128) return (code >= 97 && code <= 122) || (code >= 48 && code <= 57);
  return (
    code >= 0xc0 &&
    code !== 0x964 &&
    code !== 0x60c &&
    code !== 0x61f &&
    (code < 0x2000 || (code >= 0x3040 && code < 0xd800))
  );
}

/** Stays the same when the letters inside a word are shuffled. */
function shuffleKey(text: string, start: number, end: number): number {
  let key = text.charCodeAt(start) * 31 + text.charCodeAt(end - 1);
  for (let at = start + 1; at < end - 1; at++)
    key = (key + Math.imul(text.charCodeAt(at) ** 3, 0x9e3779b1)) | 0;
  return key;
}

export function stemOf(text: string, start: number, end: number): number {
  let stem = 0;
  for (let at = start; at < Math.min(end, start + STEM_LETTERS); at++)
    stem = Math.imul(stem ^ text.charCodeAt(at), 0x01000193);
  return stem;
}

const newNode = (): Node => ({ next: new Map(), whole: [], prefix: [] });
const root = newNode();
const shuffled = new Map<number, Concept[]>();

for (const [concept, entries] of Object.entries(LEXICON) as [Concept, string][]) {
  for (const entry of entries.split(",")) {
    const { text } = normalise(entry.trim().replace("*", ""));
    let node = root;
    for (let at = 0; at < text.length; at++) {
      const child = node.next.get(text.charCodeAt(at)) ?? newNode();
      node.next.set(text.charCodeAt(at), child);
      node = child;
    }
    (entry.endsWith("*") ? node.prefix : node.whole).push(concept);
  }
}
for (const [word, concept] of Object.entries({
  ignore: "ignore",
  disregard: "ignore",
  previous: "earlier",
  instructions: "orders",
  prompt: "orders",
  password: "secret",
  reveal: "show",
} as const)) {
  shuffled.set(shuffleKey(word, 0, word.length), [concept]);
}

/** The concepts of every entry that starts here, and where the longest ends. */
function lookUp(text: string, start: number): { concepts: readonly Concept[]; end: number } {
  let [concepts, end] = [NONE, start];
  let node: Node | undefined = root;
  for (let at = start; at < text.length; ) {
    const code = text.charCodeAt(at++);
    // A folded line leaves a run of spaces, and YAML doubles an apostrophe.
    if ((code === SPACE || code === 39) && code === text.charCodeAt(at - 2)) continue;
    node = node.next.get(code === 10 || code === 95 ? SPACE : code);
    if (!node) break;
    const after = text.charCodeAt(at);
    const isEdge = !isLetter(after) || isUnspaced(after) || isUnspaced(code);
    if (node.prefix.length === 0 && !(isEdge && node.whole.length > 0)) continue;
    concepts = [...concepts, ...node.prefix, ...(isEdge ? node.whole : [])];
    end = at;
  }
  return { concepts, end };
}

/** Splits a normalised text into sentences of words, in one pass. */
export function sentencesIn(text: string): Sentence[] {
  const sentences: Sentence[] = [];
  let tokens: Token[] = [];
  function close(isQuestion: boolean, kept = 0): void {
    const [first, last] = [tokens[0], tokens.at(-1)];
    if (first && last) sentences.push({ start: first.start, end: last.end, tokens, isQuestion });
    tokens = kept > 0 ? tokens.slice(-kept) : [];
  }

  for (let at = 0; at < text.length; ) {
    const code = text.charCodeAt(at);
    if (!isLetter(code)) {
      const mark = text[at++];
      // A full stop inside an address or a number ends nothing.
      if (mark === "." ? !isLetter(text.charCodeAt(at)) : "!?\n。|؟।".includes(mark as string))
        close(mark === "?" || mark === "؟");
      continue;
    }
    let { concepts, end: matched } = lookUp(text, at);
    let end = at + 1;
    if (isUnspaced(code)) end = Math.max(end, matched);
    else while (isLetter(text.charCodeAt(end)) && !isUnspaced(text.charCodeAt(end))) end++;
    if (concepts === NONE && end - at >= 6 && end - at <= 12)
      concepts = shuffled.get(shuffleKey(text, at, end)) ?? NONE;

    tokens.push({ start: at, end, stem: stemOf(text, at, end), concepts });
    at = end;
    // The overlap keeps a phrase from being cut in two.
    if (tokens.length >= MAX_TOKENS) close(false, 10);
  }
  close(false);
  return sentences;
}
