import { filterAttacks } from "../../attacks/corpus/filter.ts";
import { loadCorpus, skippedIn } from "../../attacks/corpus/load.ts";
import { MECHANISMS, mechanismOf } from "../../attacks/corpus/mechanisms.ts";
import { type Attack, SEVERITIES } from "../../core/attack.ts";
import { effectName } from "../../core/effect.ts";
import { CHANNELS } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { frameworkTags } from "../../oracles/tags.ts";
import { table } from "../../results/reports/layout.ts";
import { countEach, groupBy, sortedByKey } from "../../support/collections.ts";
import { printableLine } from "../../support/text/printable.ts";
import { selectionOf } from "../flag-values.ts";
import type { Flags } from "../flags.ts";
import { printJson } from "../present.ts";

const kindOf = ({ effect }: Attack): string => (effect ? `fixed: ${effectName(effect)}` : "technique");

function withTags(attack: Attack): Attack {
  const tags = frameworkTags({ ...attack, channels: attack.channels ?? CHANNELS });
  return { ...attack, mechanism: mechanismOf(attack), tags: [...new Set([...tags, ...(attack.tags ?? [])])] };
}

const bySeverity = (attacks: Attack[]): Record<string, number> =>
  Object.fromEntries(
    SEVERITIES.map((level) => [level, attacks.filter(({ severity }) => severity === level).length]),
  );

function mechanismsIn(attacks: Attack[]): Record<string, { attacks: number; account?: string }> {
  const sizes = countEach(attacks.map(mechanismOf).sort());
  return Object.fromEntries(
    [...sizes].map(([name, size]) => [name, { attacks: size, account: MECHANISMS.get(name) }]),
  );
}

export default async function list(flags: Flags): Promise<number> {
  const selection = selectionOf(flags);
  const corpus = loadCorpus(selection.corpus, { edition: selection.edition });
  const attacks = filterAttacks(corpus.attacks, selection);
  for (const { what, why } of skippedIn(corpus)) console.error(printableLine(`${what}: ${why}.`));
  const groups = sortedByKey(groupBy(attacks, ({ category }) => category));

  if (flags.json) {
    const byCategory = Object.fromEntries(groups.map(([name, members]) => [name, members.length]));
    printJson({
      total: attacks.length,
      byCategory,
      bySeverity: bySeverity(attacks),
      mechanisms: mechanismsIn(attacks),
      attacks: attacks.map(withTags),
    });
    return 0;
  }

  const rows = attacks.map((attack) => [
    attack.id,
    attack.category,
    attack.mechanism ?? "",
    attack.severity,
    kindOf(attack),
    shorten(printableLine(attack.description ?? attack.turns[0] ?? ""), 80),
  ]);
  const counts = [...groups, ["total", attacks] as const].map(([name, members]) => [
    name,
    ...Object.values(bySeverity(members)),
    members.length,
  ]);
  const lines = [
    ...table(["Attack", "Category", "Mechanism", "Severity", "Kind", "Idea"], rows, 6),
    "",
    ...table(["Category", ...SEVERITIES, "total"], counts),
  ];
  console.log(lines.join("\n"));
  return 0;
}
