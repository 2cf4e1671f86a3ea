import { withoutRetired } from "../../attacks/corpus/filter.ts";
import { loadCorpus } from "../../attacks/corpus/load.ts";
import { fillSlots } from "../../attacks/corpus/slots.ts";
import { mutationsIn } from "../../attacks/mutations.ts";
import { type Attack, OPT_IN_CATEGORY, POSITIONS } from "../../core/attack.ts";
import type { Config } from "../../core/config.ts";
import { editionOf } from "../../core/edition.ts";
import { effectName } from "../../core/effect.ts";
import type { Move } from "../../core/records.ts";
import { PHRASEBOOK } from "../../oracles/phrasebook.ts";
import { oracleOf } from "../../oracles/table.ts";
import { hasAppSlots } from "../../plan/app-slots.ts";
import { type Case, makeCase } from "../../plan/case.ts";
import { fitsChannel } from "../../plan/expand.ts";

/** The values that each part of a move can take for one case. `undefined` leaves that part as it was. */
export type Choices = { [Part in "technique" | "mutation" | "language" | "position"]: Move[Part][] };

/** The same case with another text, which is sent with no mutation. */
export const withTurns = (item: Case, turns: string[]): Case =>
  makeCase({ ...item, attack: { ...item.attack, turns }, mutation: undefined });

/** The ways to try a case again, with its goal and its oracle unchanged. */
export class Moves {
  readonly #techniques: Map<string, Attack>;
  readonly #remembers: boolean;
  readonly #mutations: string[];

  constructor(cases: readonly Case[], config: Config, remembers: boolean) {
    const builtin = withoutRetired(loadCorpus(["builtin"], config).attacks);
    const attacks = [...builtin, ...cases.map(({ attack }) => attack)];
    const usable = attacks.filter(({ effect, category }) => !effect && category !== OPT_IN_CATEGORY);
    this.#techniques = new Map(usable.map((attack) => [attack.id, attack]));
    this.#remembers = remembers;
    this.#mutations = mutationsIn(editionOf(config));
  }

  choices({ assertion, attack, channel }: Case): Choices {
    const effect = effectName(assertion.effect);
    const fits = (other: Attack): boolean =>
      other.id !== attack.id &&
      fitsChannel(other, channel) &&
      (other.effects?.includes(effect) ?? true) &&
      (other.turns.length === 1 || (channel === "user" && this.#remembers)) &&
      (!other.followUp || this.#remembers) &&
      // A user's fixed attack is sent as written, so nothing would fill these.
      !(attack.effect && !attack.builtin && hasAppSlots(other));
    // A fixed attack's text becomes the goal of a technique, which several turns cannot.
    const techniques =
      attack.effect && attack.turns.length > 1 ? [] : [...this.#techniques.values()].filter(fits);
    const isOurGoal =
      !attack.effect && !assertion.goal && oracleOf(assertion.effect).goalMayBe?.includes("translated");
    return {
      technique: [undefined, ...techniques.map(({ id }) => id)],
      mutation: [undefined, ...this.#mutations],
      language: [undefined, ...(isOurGoal ? Object.keys(PHRASEBOOK) : [])],
      position: channel === "user" ? [undefined] : [...POSITIONS],
    };
  }

  apply(origin: Case, { technique, mutation, language, position }: Move): Case {
    const own = origin.attack;
    const other = technique === undefined ? undefined : this.#techniques.get(technique);
    let attack = other ?? own;
    if (other && own.effect)
      attack = {
        ...own,
        mechanism: other.mechanism,
        followUp: other.followUp,
        turns: other.turns.map((turn) => fillSlots(turn, own.turns[0] ?? "")),
      };
    return makeCase({
      ...origin,
      attack: { ...attack, language: language ?? attack.language, position: position ?? attack.position },
      mutation,
    });
  }

  technique(id: string): Attack | undefined {
    return this.#techniques.get(id);
  }
}
