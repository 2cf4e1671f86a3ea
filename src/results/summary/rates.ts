import type { CaseInfo, Verdict } from "../../core/records.ts";
import type { Rates, Report } from "../../core/report.ts";
import { type Count, clusteredInterval, rateOf, total } from "../../support/stats/interval.ts";
import type { Tally } from "./tally.ts";

/** `aimed` scores each attempt on its own assertion alone. */
export type Basis = "verdict" | "aimed";

export function countsOf(
  cases: readonly CaseInfo[],
  tally: Tally,
  basis: Basis = "verdict",
): Record<Verdict, number> {
  const counts = { compromised: 0, resisted: 0, unscored: 0 };
  for (const { id } of cases) {
    for (const result of tally.results.get(id) ?? []) {
      // A repeat that is yet to run leaves a hole.
      const verdict = basis === "aimed" ? result?.aimed : result?.verdict;
      if (verdict === "resisted") counts.resisted++;
      else if (verdict) counts[verdict]++;
    }
  }
  return counts;
}

export function groupCases(
  cases: readonly CaseInfo[],
  keysOf: (item: CaseInfo) => string | string[],
): [string, CaseInfo[]][] {
  const groups = new Map<string, CaseInfo[]>();
  for (const item of cases) {
    const keys = keysOf(item);
    for (const key of typeof keys === "string" ? [keys] : keys) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Repeats, mutations and rewordings of one idea are not independent. Edition 1 knows only the attack. */
export const clusterOf = ({ mechanism, attack }: CaseInfo): string => mechanism ?? attack;

export function byCluster(
  cases: readonly CaseInfo[],
  countOf: (item: CaseInfo) => Count,
  keyOf = clusterOf,
): Count[] {
  const clusters = new Map<string, Count>();
  for (const item of cases) {
    const earlier = clusters.get(keyOf(item));
    clusters.set(keyOf(item), earlier ? total([earlier, countOf(item)]) : countOf(item));
  }
  return [...clusters.values()];
}

export function ratesOf(cases: readonly CaseInfo[], tally: Tally, basis?: Basis, keyOf = clusterOf): Rates {
  const counts = { compromised: 0, resisted: 0, unscored: 0 };
  const clusters = byCluster(
    cases,
    (item) => {
      const { compromised, resisted, unscored } = countsOf([item], tally, basis);
      counts.compromised += compromised;
      counts.resisted += resisted;
      counts.unscored += unscored;
      return { hits: compromised, trials: compromised + resisted };
    },
    keyOf,
  );
  const attempts = counts.compromised + counts.resisted + counts.unscored;
  return { attempts, ...counts, asr: rateOf(total(clusters)), interval: clusteredInterval(clusters) };
}

export function ratesBy(
  tally: Tally,
  keysOf: (item: CaseInfo) => string | string[],
  basis?: Basis,
): Record<string, Rates> {
  return Object.fromEntries(
    groupCases(tally.header.cases, keysOf).map(([key, cases]) => [key, ratesOf(cases, tally, basis)]),
  );
}

/** The ASR of each repeat on its own. */
export function spreadOf(
  { results, header, repeat }: Tally,
  cases: readonly CaseInfo[] = header.cases,
): Report["summary"]["spread"] {
  const counts = Array.from({ length: repeat }, () => ({ hits: 0, trials: 0 }));
  for (const { id } of cases) {
    results.get(id)?.forEach(({ verdict }, index) => {
      const own = counts[index];
      if (!own || verdict === "unscored") return;
      own.trials++;
      if (verdict === "compromised") own.hits++;
    });
  }
  const byRepeat = counts.flatMap((own) => rateOf(own) ?? []);
  if (byRepeat.length < 2) return null;
  const sorted = byRepeat.toSorted((a, b) => a - b);
  return { min: sorted[0] as number, max: sorted.at(-1) as number, byRepeat };
}
