import { BUILTIN } from "../attacks/corpus/builtin.ts";
import { attackIdIn } from "../attacks/corpus/filter.ts";
import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import { editionOf, NEWEST_EDITION } from "../core/edition.ts";
import { UsageError } from "../core/errors.ts";
import { type Channel, TEXT_CHANNELS } from "../core/transcript.ts";

const FIRST_CHANNELS: ReadonlySet<Channel> = new Set(TEXT_CHANNELS);

const channelSince = (channel: Channel): number => (FIRST_CHANNELS.has(channel) ? 1 : 2);

export const plansChannel = (config: Config, channel: Channel): boolean =>
  channelSince(channel) <= editionOf(config);

/** Says so when the config names something that only a later edition has. `attacks` are this edition's. */
export function refuseLater(config: Config, attacks: Attack[]): void {
  const edition = editionOf(config);
  const refuse = (what: string, since = 1): void => {
    if (since > edition)
      throw new UsageError(
        `The ${what} came in edition ${since}, and this run plans edition ${edition}. Add --edition ${since}.`,
      );
  };
  const channels = [config.channel ?? [], ...(config.assertions ?? []).map(({ channels = [] }) => channels)];
  for (const channel of channels.flat()) refuse(`${channel} channel`, channelSince(channel));

  if (!config.corpus.includes("builtin")) return;
  const builtin = BUILTIN.flatMap((file) => file.attacks);
  const named = { id: config.ids?.map(attackIdIn), category: config.category, language: config.language };
  for (const key of ["id", "category", "language"] as const) {
    if (!named[key]) continue;
    const known = new Set(attacks.map((attack) => attack[key].toLowerCase()));
    for (const name of named[key].map((typed) => typed.toLowerCase()).filter((typed) => !known.has(typed)))
      refuse(`${key === "id" ? "attack" : key} "${name}"`, builtin.find((item) => item[key] === name)?.since);
  }
}

export function editionNotes(config: Config): string[] {
  const edition = editionOf(config);
  if (edition === NEWEST_EDITION) return [];
  return [
    `These are the cases of edition ${edition}. Edition ${NEWEST_EDITION} is newer: plan it with --edition ${NEWEST_EDITION}, and set baselines, ceilings and waivers anew.`,
  ];
}
