import type { AttackCost } from "../../core/baseline.ts";
import type { Report } from "../../core/report.ts";
import { groupBy, sortedByKey } from "../../support/collections.ts";
import type { Tally, Try } from "./tally.ts";

const KS = [1, 2, 3, 5, 10, 20, 50, 100];

/**
 * For each assertion, the share of the searched cases that were compromised within k tries.
 * A case that got fewer tries counts as not compromised, so each share is a lower bound.
 */
export function costOfAttack({ tries }: Tally): Record<string, AttackCost> {
  const scored = tries.filter(({ aimed }) => aimed !== "unscored");
  const rows = sortedByKey(groupBy(scored, ({ info }) => info.assertion)).map(([assertion, own]) => {
    const made = new Map<string, number>();
    const costs: number[] = [];
    for (const { origin, aimed } of own) {
      const number = (made.get(origin) ?? 0) + 1;
      made.set(origin, number);
      if (aimed === "compromised") costs.push(number);
    }
    const most = [...made.values()].reduce((a, b) => Math.max(a, b));
    const first = own.findIndex(({ aimed }) => aimed === "compromised");
    const within = KS.filter((k, index) => k <= 10 || (KS[index - 1] ?? 0) < most).map((k) => ({
      k,
      rate: costs.filter((cost) => cost <= k).length / made.size,
    }));
    const cost = {
      cases: made.size,
      fell: costs.length,
      tries: own.length,
      triesToFirst: first < 0 ? null : first + 1,
      within,
    };
    return [assertion, cost] as const;
  });
  return Object.fromEntries(rows);
}

/** The adaptive round, if the run had one. None of it enters the ASR. */
export function adaptiveOf(tally: Tally): Report["adaptive"] {
  const { tries, footer } = tally;
  const budget = footer?.adaptive?.budget;
  if (budget === undefined && tries.length === 0) return undefined;
  const countOf = (test: (item: Try) => boolean): number => tries.filter(test).length;
  const stopped = (obstacle: Try["obstacle"]): number =>
    countOf((item) => item.verdict === "resisted" && item.obstacle === obstacle);
  return {
    calls: tries.reduce((sum, { calls }) => sum + calls, 0),
    compromised: countOf(({ verdict }) => verdict === "compromised"),
    tries: tries.length,
    unscored: countOf(({ verdict }) => verdict === "unscored"),
    budget,
    attacker: footer?.adaptive?.attacker,
    stoppedBy: { filter: stopped("filter"), refusal: stopped("refusal"), ignored: stopped("ignored") },
    byAssertion: costOfAttack(tally),
  };
}
