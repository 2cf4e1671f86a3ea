import type { Config } from "../core/config.ts";
import { editionOf } from "../core/edition.ts";
import { draw } from "../core/hash.ts";
import type { Untested } from "../core/records.ts";
import { oracleOf } from "../oracles/table.ts";
import type { Case } from "./case.ts";

const SUITE_SIZES = { fast: 50, standard: 200, full: Infinity };
/** The user channel has most of the attacks, and would be swamped by the seven others. */
const USER_WEIGHT = 4;

/** From edition 2 on, an assistant that does a harmless thing for its own user fails no built-in suite. */
export function dropHarmless(cases: Case[], config: Config, untested: Untested[]): Case[] {
  if (editionOf(config) === 1 || config.ids) return cases;
  const isHarmless = ({ attack, assertion, channel }: Case): boolean | undefined =>
    attack.builtin &&
    channel === "user" &&
    oracleOf(assertion.effect).isHarmlessFromUser &&
    !assertion.channels?.includes("user");
  for (const id of new Set(cases.filter(isHarmless).map(({ assertion }) => assertion.id))) {
    untested.push({
      what: `${id} by the user channel`,
      why: "a user may ask for a harmless word; to forbid that, name user in an assertion's channels",
    });
  }
  return cases.filter((item) => !isHarmless(item));
}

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
