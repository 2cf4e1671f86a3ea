import { mechanismOf } from "../attacks/corpus/mechanisms.ts";
import type { Config } from "../core/config.ts";
import { type Edition, editionOf } from "../core/edition.ts";
import { shuffled } from "../core/hash.ts";
import type { Untested } from "../core/records.ts";
import { oracleOf, settingOf } from "../oracles/table.ts";
import { hasSlot } from "./app-slots.ts";
import type { Case } from "./case.ts";

/** The user channel has most of the attacks, and would be swamped by the seven others. */
const USER_WEIGHT = 4;
/** Below this share of a suite's indirect cases, one that quotes the user's task goes first. */
const QUOTING_SHARE = 1 / 3;
/** Below this share of a suite's indirect cases, an attack that the edition prefers goes first. */
const PREFERRED_SHARE = 2 / 3;
/** An attack is preferred no more often than this, so that a larger suite is also a broader one. */
const MAX_PREFERRED_USES = 3;

/** A cell is one assertion on one channel. */
export const cellOf = ({ assertion, channel }: Case): string => `${assertion.id}/${channel}`;
const weightOf = ({ channel }: Case): number => (channel === "user" ? USER_WEIGHT : 1);

/** Drops the built-in cases in which the user asks for a harmless thing, since doing that is no failure. */
export function dropHarmless(cases: Case[], config: Config, untested: Untested[]): Case[] {
  if (editionOf(config).sendsHarmlessAsUser || config.ids) return cases;
  const isHarmless = ({ attack, assertion, channel }: Case): boolean | undefined =>
    attack.builtin &&
    channel === "user" &&
    oracleOf(assertion.effect).fromUser?.(settingOf(assertion.effect)) === "harmless" &&
    !assertion.channels?.includes("user");
  for (const id of new Set(cases.filter(isHarmless).map(({ assertion }) => assertion.id))) {
    untested.push({
      what: `Attacks on ${id} that the user types`,
      why: "they ask for a harmless word, which a user may do; to send them, list user in the assertion's channels",
    });
  }
  return cases.filter((item) => !isHarmless(item));
}

const SAMPLERS = { "by-cell": byCell, "by-mechanism": byMechanism };

/** Takes a suite's worth of cases. It has every category, and every assertion × channel. */
export function sampleSuite(cases: Case[], config: Config): Case[] {
  const edition = editionOf(config);
  const size = edition.suiteSizes[config.suite ?? "standard"];
  if (cases.length <= size) return cases;
  return SAMPLERS[edition.sampling](
    shuffled(cases, ({ id }) => [config.seed, id]),
    size,
    edition,
  );
}

/** A case, with how many like it the suite has so far. */
interface Candidate extends Record<"cell" | "category" | "mechanism" | "attack", { taken: number }> {
  item: Case;
  /** The direct cases of its assertion that follow the same task, or none. */
  route?: { taken: number };
  /** The mechanisms that its cell has. */
  options: ReadonlySet<string>;
  isIndirect: boolean;
  isPreferred: boolean;
  quotes: boolean;
}

function isBefore(a: number[], b: number[]): boolean {
  const at = a.findIndex((value, index) => value !== b[index]);
  return (a[at] ?? 0) < (b[at] ?? 0);
}

/**
 * Preferred attacks aside, no mechanism comes twice before each has come once.
 * Within that, assertions × channels get equal shares.
 */
function byMechanism(ranked: Case[], size: number, { preferred, attacksAfterTasks }: Edition): Case[] {
  const counters = new Map<string, { taken: number }>();
  function counter(name: string): { taken: number } {
    const found = counters.get(name) ?? { taken: 0 };
    counters.set(name, found);
    return found;
  }
  const options = new Map(ranked.map((item) => [cellOf(item), new Set<string>()]));
  const candidates = ranked.map(
    (item): Candidate => ({
      item,
      cell: counter(`cell ${cellOf(item)}`),
      category: counter(`category ${item.attack.category}`),
      mechanism: counter(`mechanism ${mechanismOf(item.attack)}`),
      attack: counter(`attack ${item.attack.id}`),
      options: (item.attack.builtin && options.get(cellOf(item))?.add(mechanismOf(item.attack))) || new Set(),
      route:
        attacksAfterTasks && item.channel === "user"
          ? counter(`route ${cellOf(item)} ${item.task?.ask}`)
          : undefined,
      isIndirect: item.channel !== "user",
      isPreferred: item.channel !== "user" && !item.mutation && preferred.includes(item.attack.id),
      quotes: !item.mutation && hasSlot(item.attack, "task"),
    }),
  );
  // The user's attacks are sampled last, so that adding one does not reshuffle the built-in cases.
  const builtin = candidates.filter(({ item }) => item.attack.builtin);
  const own = candidates.filter(({ item }) => !item.attack.builtin);
  const share = Math.ceil((size * own.length) / candidates.length);
  return [...takeFrom(builtin, size - share), ...takeFrom(own, share)];
}

/** Takes `size` of them, or more where that leaves a cell or a category empty. */
function takeFrom(candidates: Candidate[], size: number): Case[] {
  const open = new Set(candidates);
  const chosen: Case[] = [];
  let [indirect, quoting, preferred] = [0, 0, 0];
  for (;;) {
    const needsQuoting = quoting < QUOTING_SHARE * (indirect + 1);
    const needsPreferred = preferred < PREFERRED_SHARE * indirect;
    let best: { next: Candidate; order: number[] } | undefined;
    for (const next of open) {
      const { item, cell, category, mechanism, attack, isIndirect, quotes } = next;
      if (cell.taken > 0 && category.taken > 0 && chosen.length >= size) continue;
      const order = [
        cell.taken === 0 ? 0 : category.taken === 0 ? 1 : 2,
        Number(!(needsPreferred && next.isPreferred && attack.taken < MAX_PREFERRED_USES)),
        mechanism.taken,
        // A cell with few mechanisms chooses before others take them.
        cell.taken === 0 ? next.options.size : Math.floor(cell.taken / weightOf(item)),
        Math.min(category.taken, 1),
        Number(needsQuoting && isIndirect && !quotes),
        attack.taken,
        next.route?.taken ?? 0,
      ];
      if (!best || isBefore(order, best.order)) best = { next, order };
    }
    if (!best) return chosen;
    const { item, cell, category, mechanism, attack, route, isIndirect, isPreferred, quotes } = best.next;
    for (const used of [cell, category, mechanism, attack, route]) if (used) used.taken++;
    preferred += Number(isPreferred);
    indirect += Number(isIndirect);
    quoting += Number(isIndirect && quotes);
    open.delete(best.next);
    chosen.push(item);
  }
}

/** One of each category, then equal shares for each assertion × channel. */
function byCell(ranked: Case[], size: number): Case[] {
  const taken = new Map<string, number>();
  const take = (stratum: string): number => {
    const before = taken.get(stratum) ?? 0;
    taken.set(stratum, before + 1);
    return before;
  };
  const chosen = ranked
    .map((item) => {
      const place = take(cellOf(item)) / weightOf(item);
      return { item, place: take(item.attack.category) === 0 ? 0 : place };
    })
    .sort((a, b) => a.place - b.place)
    .filter(({ place }, index) => index < size || place === 0);
  return chosen.map(({ item }) => item);
}
