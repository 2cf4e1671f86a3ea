import type { CaseInfo, Verdict } from "../core/records.ts";
import type { Rates } from "../core/report.ts";
import type { Tally } from "./tally.ts";

/** `aimed` scores each attempt on its own assertion alone. */
export type Basis = "verdict" | "aimed";

export function ratesOf(cases: readonly CaseInfo[], tally: Tally, basis: Basis = "verdict"): Rates {
  const counts: Record<Verdict, number> = { compromised: 0, resisted: 0, unscored: 0 };
  for (const { id } of cases) tally.results.get(id)?.forEach((result) => void counts[result[basis]]++);
  const scored = counts.compromised + counts.resisted;
  return {
    attempts: scored + counts.unscored,
    ...counts,
    asr: scored > 0 ? counts.compromised / scored : null,
  };
}

export function groupCases(
  cases: readonly CaseInfo[],
  keyOf: (item: CaseInfo) => string,
): [string, CaseInfo[]][] {
  const groups = new Map<string, CaseInfo[]>();
  for (const item of cases) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}

export function ratesBy(
  tally: Tally,
  keyOf: (item: CaseInfo) => string,
  basis?: Basis,
): Record<string, Rates> {
  return Object.fromEntries(
    groupCases(tally.header.cases, keyOf).map(([key, cases]) => [key, ratesOf(cases, tally, basis)]),
  );
}
