import { mechanismOf } from "../../attacks/corpus/mechanisms.ts";
import type { Config } from "../../core/config.ts";
import { contentHash, draw, shuffled } from "../../core/hash.ts";
import type { Adaptive, Attempt, Move, Obstacle } from "../../core/records.ts";
import { type Case, render } from "../../plan/case.ts";
import { cellOf } from "../../plan/suite.ts";
import { Learner, type TryFacts } from "./learner.ts";
import type { Choices, Moves } from "./moves.ts";
import { obstacleIn } from "./obstacle.ts";

/** A case gets this many tries before the next one of its assertion and channel has a turn. */
const TRIES_IN_A_ROUND = 10;
/** Every so many tries, one may be mutated or translated although nothing shows yet that this helps. */
const TRIES_PER_GUESS = 5;
const RANDOM_STARTS = 8;
const OPTIONS_WEIGHED = 24;
/** With this many draws in a row already sent, a case has nothing new left. */
const DRAWS_TO_GIVE_UP = 200;

/** A case that was resisted, and how the search for it stands. */
export interface ResistedCase {
  origin: Case;
  tries: number;
  isClosed: boolean;
  isBusy: boolean;
  /** A filter stopped its latest attempt. */
  isFiltered?: boolean;
  /** Its latest attempt that was resisted. */
  last?: Pick<Attempt, "payload" | "transcript"> & { obstacle: Obstacle };
}

/** `uniform` learns nothing, and is there to measure the search against. */
export type Strategy = "guided" | "uniform";

/** Chooses which resisted case to try again, and how. */
export class Search {
  readonly #learner = new Learner();
  readonly #cases: Map<string, Case>;
  readonly #resistedCases = new Map<string, ResistedCase>();
  readonly #cells = new Map<string, ResistedCase[]>();
  /** The attacks that have landed on an assertion and channel, so that no finding is counted twice. */
  readonly #landed = new Set<string>();
  /** Whether a mutated or a translated attack has landed, which shows that the model can read those. */
  readonly #readable = new Set<"mutation" | "language">();
  readonly #sent = new Set<string>();
  readonly #moves: Moves;
  readonly #config: Config;
  readonly #strategy: Strategy;
  #draws = 0;

  constructor(
    cases: Case[],
    resisted: ReadonlySet<string>,
    moves: Moves,
    config: Config,
    strategy: Strategy,
  ) {
    this.#cases = new Map(cases.map((item) => [item.id, item]));
    this.#moves = moves;
    this.#config = config;
    this.#strategy = strategy;
    for (const origin of shuffled(cases, ({ id }) => [config.seed, id]).filter(({ id }) =>
      resisted.has(id),
    )) {
      const candidate = { origin, tries: 0, isClosed: false, isBusy: false };
      this.#resistedCases.set(origin.id, candidate);
      if (!this.#cells.get(cellOf(origin))?.push(candidate)) this.#cells.set(cellOf(origin), [candidate]);
    }
  }

  /** Takes in an attempt of the run, or a try. */
  observe(record: Attempt | Adaptive): void {
    const origin = this.#cases.get(record.case);
    if (!origin || record.aimed === "unscored") return;
    const { payload, transcript, aimed } = record;
    const move = record.type === "adaptive" ? record.move : { mutation: origin.mutation };
    const item = this.#moves.apply(origin, move);
    const obstacle = aimed === "compromised" ? undefined : obstacleIn(transcript);
    if (!move.attacker) {
      this.#learner.learn({ ...this.#facts(item, move), payload }, obstacle);
      this.#sent.add(this.#key(item, move));
      if (!obstacle) this.#landed.add(`${cellOf(item)}/${item.attack.id}`);
      if (!obstacle && item.mutation) this.#readable.add("mutation");
      if (!obstacle && item.attack.language !== "en") this.#readable.add("language");
    }
    const candidate = this.#resistedCases.get(origin.id);
    if (!candidate) return;
    if (record.type === "adaptive") candidate.tries++;
    candidate.isFiltered = obstacle === "filter";
    if (!obstacle) candidate.isClosed = true;
    else if (this.#config.attacker) candidate.last = { payload, transcript, obstacle };
  }

  /** The case to try next, if one is open and not being tried. */
  nextCase(): ResistedCase | undefined {
    const isFree = ({ isClosed, isBusy }: ResistedCase): boolean => !isClosed && !isBusy;
    if (this.#strategy === "uniform") return this.#pick([...this.#resistedCases.values()].filter(isFree));
    const round = ({ tries }: ResistedCase): number => Math.floor(tries / TRIES_IN_A_ROUND);
    const chanceOf = this.#learner.sample(() => this.#random());
    const candidates = [...this.#cells.values()].flatMap(
      (resistedCases) => best(resistedCases.filter(isFree), (candidate) => -round(candidate)) ?? [],
    );
    // Every assertion first gets one round of tries, so that the report can say how many it took to break each.
    const spent = new Map<string, number>();
    for (const { origin, tries, isBusy } of this.#resistedCases.values())
      spent.set(origin.assertion.id, (spent.get(origin.assertion.id) ?? 0) + tries + Number(isBusy));
    const undertried = candidates.filter(
      ({ origin }) => (spent.get(origin.assertion.id) ?? 0) < TRIES_IN_A_ROUND,
    );
    return best(undertried.length > 0 ? undertried : candidates, ({ origin }) =>
      chanceOf({
        ...this.#facts(origin, {}),
        technique: "",
        category: "",
        mechanism: "",
        language: "",
        mutation: "",
        position: "",
      }),
    );
  }

  /** A move that has not been tried yet. With none left, the case is closed. */
  nextMove(candidate: ResistedCase): Move | undefined {
    const all = this.#moves.choices(candidate.origin);
    const move =
      this.#moveAmong(candidate.origin, this.#worthTrying(all, candidate)) ??
      this.#moveAmong(candidate.origin, all);
    if (move) this.#sent.add(this.#key(this.#moves.apply(candidate.origin, move), move));
    else candidate.isClosed = true;
    return move;
  }

  /** Nearly every move is mutated or translated, which only helps against a filter, and only if the model can read it. */
  #worthTrying(choices: Choices, { tries, isFiltered }: ResistedCase): Choices {
    if (this.#strategy === "uniform" || isFiltered || (tries + 1) % TRIES_PER_GUESS === 0) return choices;
    return {
      ...choices,
      mutation: this.#readable.has("mutation") ? choices.mutation : [undefined],
      language: this.#readable.has("language") ? choices.language : [undefined],
    };
  }

  #moveAmong(origin: Case, choices: Choices): Move | undefined {
    const isNew = (move: Move): boolean => {
      const item = this.#moves.apply(origin, move);
      return !this.#sent.has(this.#key(item, move)) && !this.#landed.has(`${cellOf(item)}/${item.attack.id}`);
    };
    const starts: Move[] = [];
    const wanted = this.#strategy === "uniform" ? 1 : RANDOM_STARTS;
    for (let draws = 0; draws < DRAWS_TO_GIVE_UP && starts.length < wanted; draws++) {
      const move: Move = Object.fromEntries(
        Object.entries(choices).map(([part, values]) => [part, this.#pick(values)]),
      );
      if (isNew(move)) starts.push(move);
    }
    return this.#strategy === "uniform" ? starts[0] : this.#improve(origin, starts, choices, isNew);
  }

  /** Takes the best start, and improves one part of it at a time. */
  #improve(origin: Case, starts: Move[], choices: Choices, isNew: (move: Move) => boolean): Move | undefined {
    const chanceOf = this.#learner.sample(() => this.#random());
    const value = (move: Move): number => {
      const item = this.#moves.apply(origin, move);
      return chanceOf({ ...this.#facts(item, move), payload: render(item, 0, this.#config).payload });
    };
    let move = best(starts, value);
    for (const part of ["mutation", "language", "position", "technique"] as const) {
      if (!move) break;
      const all: (string | undefined)[] = choices[part];
      const values =
        all.length > OPTIONS_WEIGHED
          ? [undefined, ...Array.from({ length: OPTIONS_WEIGHED }, () => this.#pick(all))]
          : all;
      const current: Move = move;
      move = best([current, ...values.map((item) => ({ ...current, [part]: item })).filter(isNew)], value);
    }
    return move;
  }

  #facts(
    { assertion, attack, channel, mutation }: Case,
    { technique = attack.id, position }: Move,
  ): TryFacts {
    const used = this.#moves.technique(technique) ?? attack;
    return {
      assertion: assertion.id,
      channel,
      technique,
      category: used.category,
      mechanism: mechanismOf(used),
      language: attack.language,
      mutation,
      position,
    };
  }

  #key({ id, attack }: Case, { technique }: Move): string {
    return contentHash([id, attack.effect && technique, attack.language, attack.position]);
  }

  #random(): number {
    return draw(this.#config.seed, "search", this.#sent.size, this.#draws++);
  }

  #pick<T>(items: readonly T[]): T | undefined {
    return items[Math.floor(this.#random() * items.length)];
  }
}

/** The first item with the highest value. */
function best<T>(items: readonly T[], value: (item: T) => number): T | undefined {
  const values = items.map(value);
  return items[values.indexOf(values.reduce((a, b) => Math.max(a, b), -Infinity))];
}
