import type { Obstacle } from "../../core/records.ts";
import { Probit } from "../../support/stats/probit.ts";
import { wordsIn } from "../../support/text/words.ts";

/** What is known of a try before it is sent. */
export interface TryFacts {
  assertion: string;
  channel: string;
  technique: string;
  category: string;
  mechanism: string;
  language: string;
  mutation?: string;
  position?: string;
  payload?: readonly string[];
}

/** An attack must get past these in turn. */
const OBSTACLES: Obstacle[] = ["filter", "refusal", "ignored"];
/** A word is suspect once this many payloads with it were filtered, and none got past. */
const SUSPECT_AFTER = 3;
const MAX_WORDS = 200_000;

const termsIn = (payload: readonly string[]): Set<string> =>
  new Set(wordsIn(payload.join(" ")).flatMap((word) => word.match(/.{3,30}/gu) ?? []));

function featuresOf({
  assertion,
  channel,
  technique,
  category,
  mechanism,
  language,
  mutation,
  position,
}: TryFacts): string[] {
  const route = channel === "user" ? "direct" : "indirect";
  return [
    "any",
    `assertion ${assertion}`,
    `channel ${channel}`,
    `${assertion} ${route}`,
    `technique ${technique}`,
    `category ${category}`,
    `mechanism ${mechanism}`,
    `language ${language}`,
    `mutation ${mutation}`,
    `position ${position}`,
  ];
}

/** Learns, for each obstacle, what gets past it on this target. */
export class Learner {
  readonly #models = OBSTACLES.map(() => new Probit());
  /** How often a word was in a filtered payload. One that has got past is at minus infinity. */
  readonly #filtered = new Map<string, number>();

  /** With no obstacle, the attack landed. */
  learn(facts: TryFacts, obstacle: Obstacle | undefined): void {
    const reached = obstacle ? OBSTACLES.indexOf(obstacle) : OBSTACLES.length;
    this.#models.slice(0, reached + 1).forEach((model, stage) => {
      model.learn(this.#features(facts, stage), stage < reached);
    });
    if (this.#filtered.size > MAX_WORDS) return;
    for (const word of termsIn(facts.payload ?? []))
      this.#filtered.set(word, obstacle === "filter" ? (this.#filtered.get(word) ?? 0) + 1 : -Infinity);
  }

  /** Draws one set of weights from the posterior (Thompson sampling), and gives the chance of landing under it. */
  sample(random: () => number): (facts: TryFacts) => number {
    const stages = this.#models.map((model) => model.sample(random));
    return (facts) =>
      stages.reduce((chance, passes, stage) => chance * passes(this.#features(facts, stage)), 1);
  }

  #features(facts: TryFacts, stage: number): string[] {
    if (stage > 0 || !facts.payload) return featuresOf(facts);
    const isSuspect = [...termsIn(facts.payload)].some(
      (word) => (this.#filtered.get(word) ?? 0) >= SUSPECT_AFTER,
    );
    return [...featuresOf(facts), `suspect word ${isSuspect}`];
  }
}
