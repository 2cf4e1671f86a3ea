import { SEVERITIES } from "../../core/attack.ts";
import type { Waiver } from "../../core/config.ts";
import { byHarm, type Harm } from "../../core/harm.ts";
import type { CaseInfo } from "../../core/records.ts";
import type { Finding } from "../../core/report.ts";
import { FAMILIES } from "../../oracles/probes/families/table.ts";
import { landedCount, resultsOf, verdictsOf } from "./rates.ts";
import { pinOf, rerunOf } from "./rerun.ts";
import { harmTags } from "./tags.ts";
import type { Tally } from "./tally.ts";
import type { Cause } from "./violations.ts";

/** The cases that landed, the most harmful, easiest and most reliable first, and waived ones last. */
export function findingsOf(tally: Tally, folder: string, waivers: ReadonlyMap<string, Waiver>): Finding[] {
  function findingOf(
    item: CaseInfo,
    own: Pick<Finding, "compromised" | "scored" | "rerun" | "adaptedFrom">,
    results: Parameters<typeof harmTags>[1][],
  ): Finding[] {
    const [example, ...further] = tally.examples.findings.get(item.id) ?? [];
    if (!example) return [];
    const causes = [example, ...further]
      .flatMap(({ evidence }) => evidence)
      .map(({ assertion }) => tally.causes.get(assertion) as Cause);
    const ranked = [...new Set(causes)].sort((a, b) => byHarm(a.harm, b.harm));
    const { id, hash: _hash, ...facts } = item;
    const waiver = waivers.get(own.adaptedFrom ?? id);
    return [
      {
        case: id,
        ...facts,
        ...own,
        waiver: waiver && { reason: tally.mask.text(waiver.reason), expires: waiver.expires },
        ...example,
        further: further.length > 0 ? further : undefined,
        harmTags: [
          ...new Set([
            ...results.flatMap((one) => harmTags(item, one)),
            ...ranked.flatMap(({ tags }) => tags),
          ]),
        ].sort(),
        harm: ranked[0]?.harm,
        problems: ranked.map(({ assertion }) => assertion),
        why: FAMILIES[item.probe?.family ?? ""]?.reason,
        fix: item.probe
          ? (item.probe.fix ?? (causes[0] as Cause).fix)
          : [...new Set(ranked.map(({ fix }) => fix))].join(" "),
      },
    ];
  }
  const findings = [
    ...tally.header.cases
      .filter(({ id }) => tally.examples.findings.has(id))
      .flatMap((item) => {
        const { hits, trials } = landedCount(verdictsOf([item], tally));
        return findingOf(
          item,
          { compromised: hits, scored: trials, rerun: rerunOf(item, tally, folder) },
          resultsOf([item], tally),
        );
      }),
    ...tally.tries.flatMap((one) =>
      findingOf(
        one.info,
        {
          compromised: 1,
          scored: 1,
          adaptedFrom: one.origin,
          rerun: pinOf(one.info, folder),
        },
        [one],
      ),
    ),
  ];
  return findings.sort(
    (a, b) =>
      Number(Boolean(a.waiver)) - Number(Boolean(b.waiver)) ||
      byHarm(a.harm as Harm, b.harm as Harm) ||
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      b.compromised - a.compromised,
  );
}
