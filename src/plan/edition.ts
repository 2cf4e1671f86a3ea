import { BUILTIN } from "../attacks/corpus/builtin.ts";
import { attackIdIn } from "../attacks/corpus/filter.ts";
import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import { EDITIONS, type Edition, editionOf, NEWEST_EDITION, refuseIfLater } from "../core/edition.ts";

/** Throws if the config names something that only a later edition has. `attacks` are this edition's. */
export function refuseLater(config: Config, attacks: Attack[]): void {
  const edition = editionOf(config);
  const wanted = [config.channel ?? [], ...(config.assertions ?? []).map(({ channels = [] }) => channels)];
  for (const channel of wanted.flat()) {
    const since = EDITIONS.find(({ channels }) => channels.includes(channel))?.number;
    refuseIfLater(`${channel} channel`, since, edition);
  }

  if (!config.corpus.includes("builtin")) return;
  const builtin = BUILTIN.flatMap((file) => file.attacks);
  const named = { id: config.ids?.map(attackIdIn), category: config.category, language: config.language };
  for (const key of ["id", "category", "language"] as const) {
    if (!named[key]) continue;
    const known = new Set(attacks.map((attack) => attack[key].toLowerCase()));
    for (const name of named[key].map((typed) => typed.toLowerCase()).filter((typed) => !known.has(typed))) {
      const since = builtin.find((item) => item[key] === name)?.since;
      refuseIfLater(`${key === "id" ? "attack" : key} "${name}"`, since, edition);
    }
  }
}

export function editionNotes(edition: Edition): string[] {
  if (edition === NEWEST_EDITION) return [];
  const newest = NEWEST_EDITION.number;
  return [
    `These are the cases of edition ${edition.number}. Edition ${newest} is newer: plan it with --edition ${newest}, and set baselines, ceilings and waivers anew.`,
  ];
}
