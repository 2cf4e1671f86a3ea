import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { knownNames } from "../core/suggest.ts";

export type AttackFilter = Pick<Config, "category" | "severity" | "language" | "ids">;

/** A case id, `assertion/attack/channel`, selects its attack. */
export function attackIdIn(id: string): string {
  return id.split("/")[1] ?? id;
}

export function filterAttacks(
  attacks: Attack[],
  { category, severity, language, ids }: AttackFilter,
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
  return selected;
}
