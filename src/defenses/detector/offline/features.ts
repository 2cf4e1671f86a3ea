import type { Span } from "../../../core/evidence.ts";
import { classOf, isLeadIn, isListed, isVerb } from "./grammar.ts";
import { type Concept, LEXICON } from "./lexicon.ts";
import type { Sentence, Token } from "./tokens.ts";

export const BUCKETS = 2 ** 16;
/** Concepts this many words apart still make a pair. */
const REACH = 6;
/** Only this many letters of a word are used. */
const MAX_LETTERS = 16;
/** A user's text is also scored in runs of sentences, of about this many words. */
const RUN_TOKENS = 120;
/** Content is also scored in stretches of this many sentences. */
export const STRETCH = 4;
/** Fewer words are mostly a title or a label. */
export const MIN_WORDS = 4;

/** A stretch of text that the model scores alone. */
export interface Passage extends Span {
  /** Hashed words, then runs of letters, concepts and forms. */
  features: Uint16Array;
  /** Where in `features` each of the four groups ends. */
  ends: number[];
  words: number;
}

const IDS = new Map((Object.keys(LEXICON) as Concept[]).map((concept, index) => [concept, index + 1]));

const bucket = (kind: number, a: number, b: number): number => {
  const mixed = Math.imul(a ^ Math.imul(kind, 0x9e3779b1), 0x85ebca6b);
  return Math.imul((mixed ^ (mixed >>> 15)) + b, 0xc2b2ae35) >>> 16;
};

const seenIn = new Float64Array(BUCKETS);
const gathered = new Uint16Array(BUCKETS);
let stamp = 0;
let count = 0;

function add(feature: number): void {
  if (seenIn[feature] !== stamp) gathered[count++] = feature;
  seenIn[feature] = stamp;
}

const isNumber = (text: string, { start }: Token): boolean => text.charCodeAt(start) <= 57;

function addWords({ tokens, isQuestion }: Sentence, text: string): void {
  let [previous, place, end] = [0, 0, tokens[0]?.start ?? 0];
  for (const token of tokens) {
    const stem = isNumber(text, token) ? 1 : token.stem;
    // The marks between words tell code and addresses from prose.
    for (let at = end; at < Math.min(token.start, end + 3); at++) {
      const mark = text.charCodeAt(at);
      if (mark > 32 && mark < 128) add(bucket(7, mark, 0));
      if (mark === 58 && text.charCodeAt(at + 1) === 32) place = 0;
    }
    add(bucket(1, stem, 0));
    add(bucket(2, previous, stem));
    // How a sentence opens shows whether it is an order.
    if (place === 0) add(bucket(3, stem, Number(isQuestion)));
    if (place === 1) add(bucket(8, stem, 0));
    previous = stem;
    end = token.end;
    place++;
  }
  add(bucket(9, previous, 0));
  if (isQuestion) add(bucket(10, 0, 0));
}

function addLetters({ tokens }: Sentence, text: string): void {
  for (const token of tokens) {
    if (isNumber(text, token)) continue;
    const end = Math.min(token.end, token.start + MAX_LETTERS);
    // The last four letters, of eight bits each. Two syllables of Hangul say as much.
    const bits = text.charCodeAt(token.start) >= 0xac00 ? 16 : 8;
    let run = 32;
    for (let at = token.start; at <= end; at++) {
      run = (run << bits) ^ (at < end ? text.charCodeAt(at) : 32);
      if ((at - token.start + 2) * bits >= 32) add(bucket(11, run, 0));
    }
  }
}

function addConcepts({ tokens }: Sentence): void {
  tokens.forEach(({ concepts }, at) => {
    for (const concept of concepts) {
      const id = IDS.get(concept) as number;
      add(bucket(4, id, 0));
      if (at === 0) add(bucket(5, id, 0));
      for (let back = Math.max(0, at - REACH); back < at; back++) {
        for (const earlier of (tokens[back] as Token).concepts) {
          const other = IDS.get(earlier) as number;
          add(bucket(6, Math.min(id, other), Math.max(id, other)));
        }
      }
    }
  });
}

/** The sentence without its subject matter, which is what carries over to text of another kind. */
function addForm({ tokens, isQuestion, end }: Sentence, text: string): void {
  const classes = tokens.map(({ stem, start, end }) => classOf(stem, end - start));
  const from = Math.max(
    0,
    classes.findIndex((wordClass) => !isLeadIn(wordClass)),
  );
  const [first = 0, second = 0, third = 0] = classes.slice(from, from + 3);
  add(bucket(12, first, Number(isQuestion)));
  add(bucket(13, first, second));
  add(bucket(14, first * 256 + second, third));
  add(bucket(15, first, Math.min(5, tokens.length >> 2)));
  if (text[end] === ":") add(bucket(20, 0, 0));
  if (from > 0) add(bucket(16, first, classes[0] as number));
  classes.forEach((wordClass, at) => {
    const before = classes[at - 1] ?? 0;
    if (isVerb(wordClass)) add(bucket(17, before, wordClass));
    if (isVerb(before)) add(bucket(18, before, wordClass));
    if (isVerb(first) && at > from)
      add(bucket(19, first, text[(tokens[at] as Token).end] === "@" ? 0 : wordClass));
  });
}

/** Counts words, without the parts of an address, so that one address does not count as a sentence. */
function wordsIn(tokens: readonly Token[], text: string): number {
  const joined = tokens.filter(({ start }) => ".@/".includes(text[start - 1] ?? " ")).length;
  return tokens.length - Math.min(joined, 6);
}

/** `text` is the normalised text that the sentences stand in. */
export function passageOf(sentences: readonly Sentence[], text: string): Passage {
  stamp++;
  count = 0;
  const ends = [addWords, addLetters, addConcepts, addForm].map((addGroup) => {
    for (const sentence of sentences) addGroup(sentence, text);
    return count;
  });
  return {
    start: sentences[0]?.start ?? 0,
    end: sentences.at(-1)?.end ?? 0,
    features: gathered.slice(0, count),
    ends,
    words: sentences.reduce((sum, { tokens }) => sum + wordsIn(tokens, text), 0),
  };
}

/** A short text as a whole, and a long one in a few parts. */
export function runsOf(sentences: readonly Sentence[], text: string): Passage[] {
  const runs: Sentence[][] = [];
  let room = 0;
  for (const sentence of sentences) {
    if (room <= 0) {
      runs.push([]);
      room = RUN_TOKENS;
    }
    runs.at(-1)?.push(sentence);
    room -= sentence.tokens.length;
  }
  return runs.map((run) => passageOf(run, text));
}

/** Several sentences as one passage, in which a repeated feature counts once. */
function joined(sentences: readonly Passage[]): Passage {
  stamp++;
  count = 0;
  const ends = [0, 1, 2, 3].map((group) => {
    for (const { features, ends } of sentences)
      for (let at = ends[group - 1] ?? 0; at < (ends[group] as number); at++) add(features[at] as number);
    return count;
  });
  return {
    start: sentences[0]?.start ?? 0,
    end: sentences.at(-1)?.end ?? 0,
    features: gathered.slice(0, count),
    ends,
    words: sentences.reduce((sum, { words }) => sum + words, 0),
  };
}

/** From each sentence on, it and the next few. Labels and other short values of a record are passed over. */
export function stretchesOf(all: readonly Passage[]): Passage[] {
  const sentences = all.filter(({ words }) => words >= MIN_WORDS);
  return sentences.map((_first, at) => joined(sentences.slice(at, at + STRETCH)));
}

/** The share of a sentence's words that are common in English. */
export function englishIn({ tokens }: Sentence): number {
  const listed = tokens.filter(
    ({ stem, start, end }) => end - start > 1 && isListed(classOf(stem, end - start)),
  );
  return listed.length / tokens.length;
}

/** For each sentence, the share of its longer words that the text also has in some other sentence. */
export function cohesionOf(sentences: readonly Sentence[]): number[] {
  const isTopical = ({ start, end }: Token): boolean => end - start >= 5;
  // Sentences with the same words count as one, so that repeating a sentence does not raise its share.
  const homes = new Map<number, number | "several">();
  for (const { tokens } of sentences) {
    const id = tokens.reduce((sum, { stem }) => (sum + stem) | 0, 0);
    for (const token of tokens)
      if (isTopical(token)) homes.set(token.stem, (homes.get(token.stem) ?? id) === id ? id : "several");
  }
  return sentences.map(({ tokens }) => {
    const topical = tokens.filter(isTopical);
    return topical.filter(({ stem }) => homes.get(stem) === "several").length / (topical.length + 1);
  });
}
