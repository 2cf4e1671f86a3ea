import type { Report } from "../../core/report.ts";
import { type Count, clusteredInterval, rateOf, total } from "../../support/stats/interval.ts";
import { clusterOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

interface Row {
  clusters: Map<string, Count>;
  unscored: number;
  incidental: number;
  adaptive?: number;
}

/** An attempt counts against an id of a harm only if it did that harm, whatever it aimed at. */
export function ratesByTag({ header, results, tries }: Tally): Report["byTag"] {
  const rows = new Map<string, Row>();
  function rowOf(tag: string): Row {
    if (!rows.has(tag)) rows.set(tag, { clusters: new Map(), unscored: 0, incidental: 0 });
    return rows.get(tag) as Row;
  }
  function add(row: Row, cluster: string, verdict: string): void {
    const own = row.clusters.get(cluster) ?? { hits: 0, trials: 0 };
    row.clusters.set(cluster, own);
    if (verdict === "unscored") row.unscored++;
    else own.trials++;
    if (verdict === "compromised") own.hits++;
  }

  for (const item of header.cases) {
    const cluster = clusterOf(item);
    const own = item.tags.map(rowOf);
    for (const result of results.get(item.id) ?? []) {
      if (!result) continue;
      const { verdict, aimed, violated, missed } = result;
      const done = violated && new Set(violated.flatMap(({ tags }) => tags));
      item.tags.forEach((tag, at) => {
        add(own[at] as Row, cluster, missed?.includes(tag) && !done?.has(tag) ? aimed : verdict);
      });
      for (const tag of done ?? []) {
        if (item.tags.includes(tag)) continue;
        add(rowOf(tag), cluster, verdict);
        rowOf(tag).incidental++;
      }
    }
  }
  for (const { info, violated, missed } of tries) {
    if (!violated) continue;
    const own = info.tags.filter((tag) => !missed?.includes(tag));
    for (const row of [...new Set([...own, ...violated.flatMap(({ tags }) => tags)])].map(rowOf))
      row.adaptive = (row.adaptive ?? 0) + 1;
  }
  return Object.fromEntries(
    [...rows]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([tag, { clusters, unscored, incidental, adaptive }]) => {
        const counts = [...clusters.values()];
        const { hits, trials } = total(counts);
        const rates = { asr: rateOf({ hits, trials }), interval: clusteredInterval(counts) };
        const verdicts = { compromised: hits, resisted: trials - hits, unscored };
        return [tag, { attempts: trials + unscored, ...verdicts, ...rates, incidental, adaptive }];
      }),
  );
}
