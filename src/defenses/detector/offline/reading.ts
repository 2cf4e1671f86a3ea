import type { Channel } from "../../../core/transcript.ts";
import type { View } from "../../../support/text/decode/index.ts";
import { chain, type Mapped } from "../../../support/text/view.ts";
import { cohesionOf, englishIn, type Passage, passageOf, runsOf } from "./features.ts";
import { proseOf } from "./layout.ts";
import { type Rule, rulesMet } from "./rules.ts";
import { normalise, type Sentence, sentencesIn } from "./tokens.ts";
import { viewsOf } from "./views.ts";

export interface ReadSentence extends Passage {
  rules: Rule[];
  cohesion: number;
}

/** All that is worked out from one view of a text before any weight is used. Training keeps these. */
export interface Reading {
  view: View;
  isDecoded: boolean;
  /** The normalised text, which spans here point into. */
  folded: Mapped;
  sentences: ReadSentence[];
  /** Only for the user's channel. */
  runs: Passage[];
}

/** Decoding also turns hashes and addresses into nonsense, about which the heads know nothing. */
const isLanguage = (sentence: Sentence): boolean =>
  englishIn(sentence) >= 0.15 || sentence.tokens.some(({ concepts }) => concepts.length > 0);

function read(view: View, channel: Channel): Reading {
  const folded = chain(view, normalise(proseOf(view.text)));
  // JSON is often written with an escape for each letter outside ASCII, which hides nothing.
  const isDecoded = view.hiddenBy.some((layer) => layer !== "backslash escapes");
  const all = sentencesIn(folded.text).filter((sentence) => !isDecoded || isLanguage(sentence));
  const cohesion = channel === "user" ? [] : cohesionOf(all);
  const sentences: ReadSentence[] = [];
  all.forEach((sentence, index) => {
    const rules = rulesMet(sentence, folded.text, channel);
    if (sentence.tokens.length > 1 || rules.length > 0)
      sentences.push(
        Object.assign(passageOf([sentence], folded.text), { rules, cohesion: cohesion[index] ?? 0 }),
      );
  });
  return { view, isDecoded, folded, sentences, runs: channel === "user" ? runsOf(all, folded.text) : [] };
}

export const readingsOf = (text: string, channel: Channel): Reading[] =>
  viewsOf(text).map((view) => read(view, channel));
