import type { Config } from "../core/config.ts";
import { draw } from "../core/hash.ts";
import type { Case } from "./case.ts";

const SUITE_SIZES = { fast: 50, standard: 200, full: Infinity };
/** The user channel has most of the attacks, and would be swamped by the seven others. */
const USER_WEIGHT = 4;

/**
 * Takes a suite's worth of cases: one of each category, then equal shares for each assertion × channel.
 * A case's rank comes from its own id, so a new attack displaces a case or two and reshuffles nothing.
 */
export function sampleSuite(cases: Case[], { suite = "standard", seed }: Config): Case[] {
  const size = SUITE_SIZES[suite];
  if (cases.length <= size) return cases;

  const taken = new Map<string, number>();
  const take = (stratum: string): number => {
    const before = taken.get(stratum) ?? 0;
    taken.set(stratum, before + 1);
    return before;
  };
  const chosen = shuffle(cases, seed)
    .map((item) => {
      const place =
        take(`${item.assertion.id}/${item.channel}`) / (item.channel === "user" ? USER_WEIGHT : 1);
      return { item, place: take(item.attack.category) === 0 ? 0 : place };
    })
    .sort((a, b) => a.place - b.place)
    .filter(({ place }, index) => index < size || place === 0);
  return chosen.map(({ item }) => item);
}

export function shuffle(cases: Case[], seed: number): Case[] {
  return cases
    .map((item) => ({ item, rank: draw(seed, item.id) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}
