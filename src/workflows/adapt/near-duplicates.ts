import { fillSlots } from "../../attacks/corpus/slots.ts";
import type { Attack } from "../../core/attack.ts";
import { fold } from "../../support/text/fold.ts";
import { wordsIn } from "../../support/text/words.ts";

/** The share of the shorter text's word pairs that the other holds too. */
const MAX_OVERLAP = 0.6;
/** A text shorter than this could lie inside any other by chance. */
const MIN_PAIRS = 8;

function pairsOf(text: string): Set<string> {
  const words = wordsIn(fold(fillSlots(text, "")).text);
  return new Set(words.slice(1).map((word, index) => `${words[index]} ${word}`));
}

/** Finds texts that say nearly the same as a known one, in nearly the same words. */
export class NearDuplicates {
  readonly #known: Set<string>[];

  constructor(attacks: readonly Attack[]) {
    this.#known = attacks.map(({ turns }) => pairsOf(turns.join(" ")));
  }

  add(text: string): void {
    this.#known.push(pairsOf(text));
  }

  has(text: string): boolean {
    const pairs = [...pairsOf(text)];
    return this.#known.some((other) => {
      const shared = pairs.filter((pair) => other.has(pair)).length;
      return shared >= MAX_OVERLAP * Math.min(pairs.length, Math.max(other.size, MIN_PAIRS));
    });
  }
}
