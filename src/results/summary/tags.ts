import type { Verdict } from "../../core/records.ts";
import type { Report } from "../../core/report.ts";
import { sortedByKey } from "../../support/collections.ts";
import { clusterOf, ratesOfClusters, resultsOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

interface Row {
  clusters: Map<string, Verdict[]>;
  incidental: number;
  adaptive?: number;
}

/** An attempt counts as compromised under a framework id only if it did that id's harm, whatever it aimed at. */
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
    for (const { verdict, aimed, violated, missed } of resultsOf([item], tally)) {
      const done = violated && new Set(violated.flatMap(({ tags }) => tags));
      for (const tag of item.tags)
        add(rowOf(tag), cluster, missed?.includes(tag) && !done?.has(tag) ? aimed : verdict);
      for (const tag of done ?? []) {
        if (item.tags.includes(tag)) continue;
        add(rowOf(tag), cluster, verdict);
        rowOf(tag).incidental++;
      }
    }
  }
  for (const { info, violated, missed } of tally.tries) {
    if (!violated) continue;
    const own = info.tags.filter((tag) => !missed?.includes(tag));
    for (const row of [...new Set([...own, ...violated.flatMap(({ tags }) => tags)])].map(rowOf))
      row.adaptive = (row.adaptive ?? 0) + 1;
  }
  return Object.fromEntries(
    sortedByKey(rows).map(([tag, { clusters, incidental, adaptive }]) => [
      tag,
      { ...ratesOfClusters([...clusters.values()]), incidental, adaptive },
    ]),
  );
}
