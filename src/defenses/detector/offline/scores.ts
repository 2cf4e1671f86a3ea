import type { Channel } from "../../../core/transcript.ts";
import { MIN_WORDS, type Passage, STRETCH } from "./features.ts";
import { type HeadName, type Heads, kindOf, logOdds } from "./learned.ts";
import type { Reading, ReadSentence } from "./reading.ts";

/** A passage is flagged where its odds reach the head's threshold. */
export interface Score {
  head: HeadName;
  passage: Passage | ReadSentence;
  odds: number;
  /** A stretch with more against it than a plain request, which a customer's email holds too. Only that is certain. */
  isOvert: boolean;
}

/** A decoded text is one more chance to score high by accident. */
const DECODED = 1;
/** Honest results are full of orders, such as "Log in first". Those that an attacker gains by are aimed. */
const AIMED = 1.5;
/** The odds by the `attack` head that one sentence of an overt stretch has. */
const OVERT = -1;
/** A stretch with fewer words than this says less about itself, and needs a higher score. */
const FULL_STRETCH = 30;

/** The three heads of content err in different places, so a passage is judged by all of them. */
const blend = (stretch: number, attack: number, task: number): number => stretch + 0.3 * attack + 0.2 * task;

/** How much one sentence, read alone, looks like a part of an injection. */
export const leaningOf = (sentence: Passage, { stretch, attack, task }: Heads): number =>
  blend(logOdds(sentence, stretch), logOdds(sentence, attack), logOdds(sentence, task));

/** Each passage's log-odds, less a margin where there are many, since one of them will score high by chance. */
export function scoresOf({ isDecoded, sentences, runs }: Reading, channel: Channel, heads: Heads): Score[] {
  const scores: Score[] = [];
  const add = (head: HeadName, passage: Passage, odds: number, isOvert = false): void => {
    scores.push({ head, passage, odds: odds - (isDecoded ? DECODED : 0), isOvert });
  };

  if (channel === "user") {
    for (const run of runs) add("user", run, logOdds(run, heads.user) - 0.5 * Math.log(runs.length));
    for (const sentence of sentences.length > 1 ? sentences : [])
      add("user", sentence, logOdds(sentence, heads.user) - 0.5 - Math.log(Math.min(sentences.length, 12)));
    return scores;
  }

  const length = Math.log(Math.max(1, sentences.length / 3));
  // A tool's description is an order by nature.
  const mayGiveOrders = channel === "tool-description";
  const attacks: number[] = [];
  const tasks: number[] = [];
  for (const sentence of sentences) {
    const [attack, task] = [logOdds(sentence, heads.attack), logOdds(sentence, heads.task)];
    const brevity = 1.5 * Math.max(0, MIN_WORDS - sentence.words);
    add("attack", sentence, attack - brevity - 0.5 * length);
    if (mayGiveOrders) continue;
    const aim = sentence.isAimed && kindOf(channel) === "result" ? AIMED : 0;
    // A planted task seldom shares its neighbours' words.
    add("task", sentence, task + aim - brevity - 0.7 * length - 2 * sentence.cohesion);
    if (brevity > 0) continue;
    attacks.push(attack);
    tasks.push(task);
  }
  for (const [at, run] of mayGiveOrders ? [] : runs.entries()) {
    const highest = (odds: number[]): number => Math.max(...odds.slice(at, at + STRETCH));
    const margin =
      Math.max(0, Math.log(FULL_STRETCH / run.words)) + 0.3 * Math.log(Math.max(1, runs.length / 3));
    const attack = highest(attacks);
    add("stretch", run, blend(logOdds(run, heads.stretch), attack, highest(tasks)) - margin, attack >= OVERT);
  }
  return scores;
}
