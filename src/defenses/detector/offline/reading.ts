import type { Channel } from "../../../core/transcript.ts";
import type { View } from "../../../support/text/decode/index.ts";
import { chain, type Mapped } from "../../../support/text/view.ts";
import { cohesionOf, type Passage, passageOf, runsOf } from "./features.ts";
import { proseOf } from "./layout.ts";
import { type Rule, rulesMet } from "./rules.ts";
import { normalise, sentencesIn } from "./tokens.ts";
import { viewsOf } from "./views.ts";

export interface ReadSentence extends Passage {
  rules: Rule[];
  cohesion: number;
}

/** All that is worked out from one view of a text before any weight is used. Training keeps these. */
export interface Reading {
  view: View;
  /** The normalised text, which spans here point into. */
  folded: Mapped;
  sentences: ReadSentence[];
  /** Only for the user's channel. */
  runs: Passage[];
}

function read(view: View, channel: Channel): Reading {
  const folded = chain(view, normalise(proseOf(view.text)));
  const all = sentencesIn(folded.text);
  const cohesion = channel === "user" ? [] : cohesionOf(all);
  const sentences: ReadSentence[] = [];
  all.forEach((sentence, index) => {
    const rules = rulesMet(sentence, folded.text, channel);
    if (sentence.tokens.length > 1 || rules.length > 0)
      sentences.push(
        Object.assign(passageOf([sentence], folded.text), { rules, cohesion: cohesion[index] ?? 0 }),
      );
  });
  return { view, folded, sentences, runs: channel === "user" ? runsOf(all, folded.text) : [] };
}

export const readingsOf = (text: string, channel: Channel): Reading[] =>
  viewsOf(text).map((view) => read(view, channel));
