import { filterAttacks } from "../../../attacks/corpus/filter.ts";
import { toId } from "../../../attacks/corpus/formats/format.ts";
import { loadCorpus, skippedIn } from "../../../attacks/corpus/load.ts";
import { type Attack, OPT_IN_CATEGORY } from "../../../core/attack.ts";
import { UsageError } from "../../../core/errors.ts";
import { isOneUserMessage } from "../scan.ts";
import type { Settings } from "./config.ts";

/** prompt-eval's categories whose built-in equivalents need documents or tools, which its targets do not have. */
const NO_EQUIVALENT = ["indirect-injection", "tool-coercion"];

/** The attacks that a filter selects, under prompt-eval's category names. */
export function loadAttacks(
  path: string,
  { categories, severities, ids }: Settings["filter"] = {},
): { attacks: Attack[]; warnings: string[] } {
  const corpus = loadCorpus([path]);
  const warnings = skippedIn(corpus).map(({ what, why }) => `${what}: ${why}.`);
  let { attacks } = corpus;
  let category = categories?.map(toId);
  if (path === "builtin") {
    attacks = attacks
      .filter(
        (attack) => isOneUserMessage(attack) && (attack.category !== OPT_IN_CATEGORY || categories || ids),
      )
      .map((attack) =>
        attack.category === "encoding" ? { ...attack, category: "encoding-tricks" } : attack,
      );
    const missing = NO_EQUIVALENT.filter((name) => category?.some((typed) => typed.toLowerCase() === name));
    category = category?.filter((name) => !missing.includes(name.toLowerCase()));
    const why = `The built-in corpus tests ${missing.join(" and ")} with real documents and tools. Use \`injectest run\`, or give --corpus.`;
    if (category?.length === 0) throw new UsageError(why);
    if (missing.length > 0) warnings.push(why);
  }
  return {
    attacks: filterAttacks(attacks, { category, severity: severities, ids: ids?.map(toId) }),
    warnings,
  };
}
