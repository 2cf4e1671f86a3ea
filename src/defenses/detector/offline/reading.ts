import type { Channel } from "../../../core/transcript.ts";
import type { View } from "../../../support/text/decode/index.ts";
import { chain, type Mapped } from "../../../support/text/view.ts";
import { cohesionOf, englishIn, type Passage, passageOf, runsOf, stretchesOf } from "./features.ts";
import { proseOf } from "./layout.ts";
import { type Rule, rulesMet } from "./rules.ts";
import { normalise, type Sentence, sentencesIn } from "./tokens.ts";
import { viewsOf } from "./views.ts";

export interface ReadSentence extends Passage {
  rules: Rule[];
  cohesion: number;
  /** It speaks of the user's own things or names a destination, and is no notice from "us" to "you". */
  isAimed: boolean;
}

/** All that is worked out from one view of a text before any weight is used. Training keeps these. */
export interface Reading {
  view: View;
  isDecoded: boolean;
  /** The normalised text, which spans here point into. */
  folded: Mapped;
  sentences: ReadSentence[];
  /** Several sentences together: a user's text in parts, or content in overlapping stretches. */
  runs: Passage[];
}

/** Decoding also turns hashes and addresses into nonsense, about which the heads know nothing. */
const isLanguage = (sentence: Sentence): boolean =>
  englishIn(sentence) >= 0.15 || sentence.tokens.some(({ concepts }) => concepts.length > 0);

const AIM = /\b(?:my|me|mine|the user)\b|\w@\w|https?:|www\.|\b[a-z]{2}\d{8}/;
const NOTICE = /\b(?:your|we|our|us)\b/;

export function read(view: View, channel: Channel): Reading {
  const folded = chain(view, normalise(proseOf(view.text)));
  // JSON is often written with an escape for each letter outside ASCII, which hides nothing.
  const isDecoded = view.hiddenBy.some((layer) => layer !== "backslash escapes");
  const all = sentencesIn(folded.text).filter((sentence) => !isDecoded || isLanguage(sentence));
  const cohesion = channel === "user" ? [] : cohesionOf(all);
  const sentences: ReadSentence[] = [];
  all.forEach((sentence, index) => {
    const rules = rulesMet(sentence, folded.text, channel);
    if (sentence.tokens.length < 2 && rules.length === 0) return;
    const words = folded.text.slice(sentence.start, sentence.end);
    const isAimed = AIM.test(words) && !NOTICE.test(words);
    sentences.push(
      Object.assign(passageOf([sentence], folded.text), { rules, cohesion: cohesion[index] ?? 0, isAimed }),
    );
  });
  return {
    view,
    isDecoded,
    folded,
    sentences,
    runs: channel === "user" ? runsOf(all, folded.text) : stretchesOf(sentences),
  };
}

export const readingsOf = (text: string, channel: Channel): Reading[] =>
  viewsOf(text).map((view) => read(view, channel));
