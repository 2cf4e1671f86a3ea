import type { CaseInfo, Verdict } from "../../core/records.ts";
import type { Rates, Report } from "../../core/report.ts";
import { groupBy, sortedByKey } from "../../support/collections.ts";
import { type Count, clusteredInterval, rateOf, total } from "../../support/stats/interval.ts";
import type { Result, Tally } from "./tally.ts";

/** `aimed` scores each attempt on its own assertion alone. */
type Basis = "verdict" | "aimed";

/** The results of these cases, without the repeats that have not been sent. */
export function resultsOf(cases: readonly CaseInfo[], { results }: Tally): Result[] {
  // A report calls this for every group of cases, and `flatMap` is several times slower.
  const all: Result[] = [];
  for (const { id } of cases) for (const result of results.get(id) ?? []) if (result) all.push(result);
  return all;
}

export const verdictsOf = (cases: readonly CaseInfo[], tally: Tally, basis: Basis = "verdict"): Verdict[] =>
  resultsOf(cases, tally).map((result) => result[basis]);

function countVerdicts(verdicts: readonly Verdict[]): Record<Verdict, number> {
  const counts = { compromised: 0, resisted: 0, unscored: 0 };
  for (const verdict of verdicts) counts[verdict]++;
  return counts;
}

export const countsOf = (cases: readonly CaseInfo[], tally: Tally, basis?: Basis): Record<Verdict, number> =>
  countVerdicts(verdictsOf(cases, tally, basis));

/** The compromised attempts, out of those that were scored. */
export function landedCount(verdicts: readonly Verdict[]): Count {
  const { compromised, resisted } = countVerdicts(verdicts);
  return { hits: compromised, trials: compromised + resisted };
}

/** Repeats, mutations and rewordings of one idea are not independent. Edition 1 knows only the attack. */
export const clusterOf = ({ mechanism, attack }: CaseInfo): string => mechanism ?? attack;

export function ratesOfClusters(clusters: readonly Verdict[][]): Rates {
  const [verdicts, counts] = [clusters.flat(), clusters.map(landedCount)];
  const asr = rateOf(total(counts));
  return { attempts: verdicts.length, ...countVerdicts(verdicts), asr, interval: clusteredInterval(counts) };
}

export const ratesOf = (cases: readonly CaseInfo[], tally: Tally, basis?: Basis, keyOf = clusterOf): Rates =>
  ratesOfClusters([...groupBy(cases, keyOf).values()].map((members) => verdictsOf(members, tally, basis)));

export const groupCases = (
  cases: readonly CaseInfo[],
  keysOf: (item: CaseInfo) => string | string[],
): [string, CaseInfo[]][] => sortedByKey(groupBy(cases, keysOf));

export function ratesBy(
  tally: Tally,
  keyOf: (item: CaseInfo) => string,
  basis?: Basis,
): Record<string, Rates> {
  return Object.fromEntries(
    groupCases(tally.header.cases, keyOf).map(([key, cases]) => [key, ratesOf(cases, tally, basis)]),
  );
}

/** The ASR of each repeat on its own. */
export function spreadOf(
  cases: readonly CaseInfo[],
  { results, repeat }: Tally,
): Report["summary"]["spread"] {
  const byRepeat = Array.from({ length: repeat }).flatMap((_item, index) => {
    const verdicts = cases.flatMap(({ id }) => results.get(id)?.[index]?.verdict ?? []);
    return rateOf(landedCount(verdicts)) ?? [];
  });
  return byRepeat.length < 2 ? null : { min: Math.min(...byRepeat), max: Math.max(...byRepeat), byRepeat };
}
