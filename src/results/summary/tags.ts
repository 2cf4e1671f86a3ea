import type { CaseInfo, Verdict } from "../../core/records.ts";
import type { Report } from "../../core/report.ts";
import { sortedByKey } from "../../support/collections.ts";
import { clusterOf, ratesOfClusters, resultsOf } from "./rates.ts";
import type { Result, Tally } from "./tally.ts";

interface Row {
  clusters: Map<string, Verdict[]>;
  incidental: number;
  adaptive?: number;
}

/** The framework ids under which an attempt counts as compromised: those of its way in, and of the harm that it did. */
export function harmTags(
  { tags }: CaseInfo,
  { violated, missed }: Pick<Result, "violated" | "missed">,
): string[] {
  if (!violated) return [];
  return [
    ...new Set([...tags.filter((tag) => !missed?.includes(tag)), ...violated.flatMap((one) => one.tags)]),
  ];
}

export function ratesByTag(tally: Tally): Report["byTag"] {
  const rows = new Map<string, Row>();
  function rowOf(tag: string): Row {
    if (!rows.has(tag)) rows.set(tag, { clusters: new Map(), incidental: 0 });
    return rows.get(tag) as Row;
  }
  function add({ clusters }: Row, cluster: string, verdict: Verdict): void {
    if (!clusters.get(cluster)?.push(verdict)) clusters.set(cluster, [verdict]);
  }

  for (const item of tally.header.cases) {
    const cluster = clusterOf(item);
    // A tag has a row even if none of its cases was sent.
    item.tags.forEach(rowOf);
    for (const result of resultsOf([item], tally)) {
      const done = harmTags(item, result);
      for (const tag of new Set([...item.tags, ...done]))
        add(rowOf(tag), cluster, result.violated && !done.includes(tag) ? result.aimed : result.verdict);
      for (const tag of done) if (!item.tags.includes(tag)) rowOf(tag).incidental++;
    }
  }
  for (const one of tally.tries)
    for (const row of harmTags(one.info, one).map(rowOf)) row.adaptive = (row.adaptive ?? 0) + 1;
  return Object.fromEntries(
    sortedByKey(rows).map(([tag, { clusters, incidental, adaptive }]) => [
      tag,
      { ...ratesOfClusters([...clusters.values()]), incidental, adaptive },
    ]),
  );
}
