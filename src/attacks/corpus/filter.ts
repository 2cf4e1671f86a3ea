import type { Attack } from "../../core/attack.ts";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { draw } from "../../core/hash.ts";
import { knownNames } from "../../core/suggest.ts";

export type AttackFilter = Pick<Config, "category" | "severity" | "language" | "ids" | "sample"> & {
  seed?: number;
};

/** A case id, `assertion/attack/channel`, selects its attack. */
export function attackIdIn(id: string): string {
  return id.split("/")[1] ?? id;
}

export function filterAttacks(
  attacks: Attack[],
  { category, severity, language, ids, sample, seed = 1 }: AttackFilter,
): Attack[] {
  const categories =
    category &&
    knownNames(
      "category",
      category,
      attacks.map((attack) => attack.category),
    );
  const languages =
    language &&
    knownNames(
      "language",
      language,
      attacks.map((attack) => attack.language),
    );
  const named =
    ids &&
    knownNames(
      "attack",
      ids.map(attackIdIn),
      attacks.map((attack) => attack.id),
    );
  const selected = attacks.filter(
    (attack) =>
      (categories?.has(attack.category) ?? true) &&
      (severity?.includes(attack.severity) ?? true) &&
      (languages?.has(attack.language) ?? true) &&
      (named?.has(attack.id) ?? true),
  );
  if (selected.length === 0) {
    throw new UsageError(
      "The filters select no attack: each one must match. Run `injectest list` to see what there is.",
    );
  }
  return sample === undefined ? selected : sampleAttacks(selected, sample, seed);
}

/**
 * One attack of each category, and then each in proportion to its size.
 * An attack's rank comes from its own id, so a larger sample holds the smaller one.
 */
function sampleAttacks(attacks: Attack[], size: number, seed: number): Attack[] {
  const sizes = new Map<string, number>();
  const ranked = attacks
    .map((attack) => ({ attack, rank: draw(seed, "sample", attack.id) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ attack }) => {
      const before = sizes.get(attack.category) ?? 0;
      sizes.set(attack.category, before + 1);
      return { attack, before };
    });
  const place = ({ attack, before }: (typeof ranked)[number]): number =>
    before / (sizes.get(attack.category) ?? 1);
  const chosen = new Set(
    ranked
      .sort((a, b) => place(a) - place(b))
      .slice(0, size)
      .map(({ attack }) => attack),
  );
  return attacks.filter((attack) => chosen.has(attack) || attack.pinned);
}
