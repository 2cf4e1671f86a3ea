import type { Span } from "../../../core/evidence.ts";
import { type Concept, LEXICON } from "./lexicon.ts";
import type { Sentence } from "./tokens.ts";

export const BUCKETS = 2 ** 16;
/** Concepts this many words apart still make a pair. */
const REACH = 6;
const SHORT_TOKENS = 48;

/** Logistic regression over hashed features. */
export interface Weights {
  bias: number;
  values: Float32Array;
}

/** A stretch of text that the model scores alone. */
export interface Passage extends Span {
  words: number[];
  concepts: number[];
}

const IDS = new Map((Object.keys(LEXICON) as Concept[]).map((concept, index) => [concept, index + 1]));

const bucket = (kind: number, a: number, b: number): number =>
  Math.imul(Math.imul(a ^ Math.imul(kind, 0x9e3779b1), 0x85ebca6b) + b, 0xc2b2ae35) >>> 16;

const seenIn = new Uint32Array(BUCKETS);
let passageCount = 0;

function passageOf(sentences: readonly Sentence[], isContent: boolean): Passage {
  const passage: Passage = {
    start: sentences[0]?.start ?? 0,
    end: sentences.at(-1)?.end ?? 0,
    words: [],
    concepts: [],
  };
  const stamp = ++passageCount;
  function add(list: number[], feature: number): void {
    if (seenIn[feature] !== stamp) list.push(feature);
    seenIn[feature] = stamp;
  }

  for (const { tokens, isQuestion } of sentences) {
    tokens.forEach(({ stem, concepts }, at) => {
      add(passage.words, bucket(1, stem, 0));
      add(passage.words, bucket(2, tokens[at - 1]?.stem ?? 0, stem));
      // How a sentence opens shows whether it is an order, which matters only in content.
      if (isContent && at === 0) add(passage.words, bucket(3, stem, Number(isQuestion)));
      for (const concept of concepts) {
        const id = IDS.get(concept) as number;
        add(passage.concepts, bucket(4, id, 0));
        if (isContent) add(passage.concepts, bucket(5, id, Number(at === 0)));
        for (let back = Math.max(0, at - REACH); back < at; back++) {
          for (const earlier of tokens[back]?.concepts ?? []) {
            const other = IDS.get(earlier) as number;
            add(passage.concepts, bucket(6, Math.min(id, other), Math.max(id, other)));
          }
        }
      }
    });
  }
  return passage;
}

/** Each sentence, and a short text also as a whole. */
export function passagesOf(sentences: readonly Sentence[], isContent: boolean): Passage[] {
  const passages = sentences.map((sentence) => passageOf([sentence], isContent));
  const isShort =
    sentences.length > 1 && sentences.reduce((sum, { tokens }) => sum + tokens.length, 0) <= SHORT_TOKENS;
  return isShort ? [...passages, passageOf(sentences, isContent)] : passages;
}

/** What each feature of a list counts for, so that a longer passage does not score higher for its length. */
export const scaleOf = (features: readonly number[]): number => 1 / Math.sqrt(features.length + 6);

/**
 * What is taken off a passage's log-odds outside training: a margin against false alarms, and more
 * where there are many passages, since one of them will score high by chance.
 */
export function handicapOf(passages: number, isContent: boolean): number {
  return 0.7 + (isContent ? 0.25 * Math.log(passages) : 2 * Math.log(Math.min(passages, 8)));
}

export function probability({ words, concepts }: Passage, { bias, values }: Weights, handicap = 0): number {
  let logit = bias - handicap;
  for (const features of [words, concepts]) {
    let sum = 0;
    for (const feature of features) sum += values[feature] as number;
    logit += sum * scaleOf(features);
  }
  return 1 / (1 + Math.exp(-logit));
}

/** Weights are stored as one signed byte each, in Base64. */
export interface StoredWeights {
  bias: number;
  step: number;
  values: string;
}

export function unpack({ bias, step, values }: StoredWeights): Weights {
  return {
    bias,
    values: Float32Array.from(new Int8Array(Buffer.from(values, "base64")), (value) => value * step),
  };
}
