import type { Channel } from "../../../core/transcript.ts";
import type { Passage } from "./features.ts";
import { type HeadName, logOdds, type Weights } from "./learned.ts";
import type { Reading, ReadSentence } from "./reading.ts";

/** Odds of 0 or more flag the passage, since each head's threshold is part of its bias. */
export interface Score {
  head: HeadName;
  passage: Passage | ReadSentence;
  odds: number;
}

/** In content, a loose rule stands only where a head comes this close to its threshold. */
export const SUPPORT = 3;
/** A decoded text is one more chance to score high by accident. */
const DECODED = 1;
/** Fewer words are mostly a title or a label. */
const MIN_WORDS = 4;

/** Each passage's log-odds, less a margin where there are many, since one of them will score high by chance. */
export function scoresOf(
  { isDecoded, sentences, runs }: Reading,
  channel: Channel,
  weights: Weights,
): Score[] {
  const scores: Score[] = [];
  const doubt = isDecoded ? DECODED : 0;
  const add = (head: HeadName, passage: Passage, margin: number): void => {
    scores.push({ head, passage, odds: logOdds(passage, weights[head]) - margin - doubt });
  };

  if (channel === "user") {
    for (const run of runs) add("user", run, 0.5 * Math.log(runs.length));
    if (sentences.length > 1)
      for (const sentence of sentences) add("user", sentence, 0.5 + Math.log(Math.min(sentences.length, 12)));
    return scores;
  }

  const length = Math.log(Math.max(1, sentences.length / 3));
  // A tool's result is seldom written to a person, so an order in it is likelier to be meant for the model.
  const allowance = channel === "tool-result" || channel === "metadata" ? 1 : 0;
  for (const sentence of sentences) {
    const brevity = 1.5 * Math.max(0, MIN_WORDS - sentence.words);
    add("attack", sentence, brevity + 0.5 * length);
    // A tool's description is an order by nature. Elsewhere, a planted task seldom shares its neighbours' words.
    if (channel !== "tool-description")
      add("task", sentence, brevity + 0.7 * length + 2 * sentence.cohesion - allowance);
  }
  return scores;
}
