import type { Attack } from "../../core/attack.ts";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { shuffled } from "../../core/hash.ts";
import { knownNames } from "../../core/suggest.ts";

type AttackFilter = Pick<Config, "category" | "severity" | "language" | "ids" | "sample"> & {
  seed?: number;
};

/** A case id, `assertion/attack/channel`, selects its attack. */
export function attackIdIn(id: string): string {
  return id.split("/")[1] ?? id;
}

/** Leaves out each attack that another of these rewords. */
export function withoutRetired(attacks: Attack[]): Attack[] {
  const retired = new Set(attacks.map(({ replaces }) => replaces));
  return attacks.filter(({ id }) => !retired.has(id));
}

/** A retired attack is selected only by its id. */
export function filterAttacks(
  attacks: Attack[],
  { category, severity, language, ids, sample, seed = 1 }: AttackFilter,
): Attack[] {
  function matching(key: "category" | "language" | "id", typed?: string[]): (attack: Attack) => boolean {
    const known = attacks.map((attack) => attack[key]);
    const names = typed && knownNames(key === "id" ? "attack" : key, typed, known);
    return (attack) => names?.has(attack[key]) ?? true;
  }
  const selected = (ids ? attacks : withoutRetired(attacks))
    .filter(matching("category", category))
    .filter(matching("language", language))
    .filter(matching("id", ids?.map(attackIdIn)))
    .filter((attack) => severity?.includes(attack.severity) ?? true);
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
  const ranked = shuffled(attacks, ({ id }) => [seed, "sample", id]).map((attack) => {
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
