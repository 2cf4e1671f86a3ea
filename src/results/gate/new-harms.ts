import type { Baseline, BaselineCase } from "../../core/baseline.ts";
import { parseCaseId } from "../../core/case-id.ts";
import { isSerious } from "../../core/harm.ts";
import type { Comparison } from "../../core/report.ts";
import type { Pair } from "../../support/stats/exact.ts";
import type { Count } from "../../support/stats/interval.ts";

/** The extra attempts of one case. `violated` names an assertion once for each attempt that violated it. */
export type Confirmations = Count & { violated: string[] };

interface CaseInBothRuns {
  id: string;
  old: BaselineCase;
  now: BaselineCase;
}

interface NewHarms {
  /** For each case that landed before too, the assertions that it now violates and never did then. */
  byCase: Map<string, string[]>;
  /** The assertions that may be newly violated, where the baseline is too old to tell. */
  unclear: string[];
}

/** Older baselines record only whether a case violated its own assertion. */
export const listsAllViolations = ({ violated, compromised }: BaselineCase): boolean =>
  Boolean(violated) || !compromised[0];

export const violationsOf = (id: string, { violated, aimed }: BaselineCase): Map<string, number> =>
  new Map(Object.entries(violated ?? (aimed[0] > 0 ? { [parseCaseId(id).assertion]: aimed[0] } : {})));

/** An older baseline does not record how serious a harm is, so any may be. */
export const mayBeSerious = ({ harms }: Baseline, assertion: string): boolean =>
  isSerious(harms?.[assertion] ?? "serious");

/** A known finding can get worse, as when a case that wrote a marker now sends mail. The overall rate hides that. */
export function newHarms(sides: readonly CaseInBothRuns[]): NewHarms {
  const byCase = new Map<string, string[]>();
  const open = new Set<string>();
  for (const { id, old, now } of sides) {
    if (!old.compromised[0]) continue;
    const known = violationsOf(id, old);
    for (const assertion of violationsOf(id, now).keys()) {
      if (known.has(assertion)) continue;
      if (listsAllViolations(old) || assertion === parseCaseId(id).assertion)
        byCase.set(id, [...(byCase.get(id) ?? []), assertion]);
      else open.add(assertion);
    }
  }
  return { byCase, unclear: [...open] };
}

/**
 * Incidental violations are compared for all cases or none. An old baseline knows them only for cases that
 * never landed, and those alone would seem to rise.
 */
export const canPairIncidental = (sides: readonly CaseInBothRuns[]): boolean =>
  sides.every(({ old, now }) => listsAllViolations(old) && listsAllViolations(now));

/** How often a case violated each assertion but its own, out of the attempts that `compromised` counts. */
export function incidentalOf({ id, old, now }: CaseInBothRuns, compromised: Pair): Map<string, Pair> {
  const [before, after] = [violationsOf(id, old), violationsOf(id, now)];
  const others = [...before.keys(), ...after.keys()].filter((name) => name !== parseCaseId(id).assertion);
  return new Map(
    others.map((name) => [
      name,
      {
        before: { ...compromised.before, hits: before.get(name) ?? 0 },
        after: { ...compromised.after, hits: after.get(name) ?? 0 },
      },
    ]),
  );
}

/** Sorts the holes: `fresh` never landed before, the baseline is `lacking` some, and `worse` landed before but now do new `harms`. */
export function kindsOfHoles({
  holes,
  newHarms = {},
  unpairedCompromises,
}: Comparison): Record<"fresh" | "lacking" | "worse" | "harms", string[]> {
  const unpaired = new Set(unpairedCompromises);
  return {
    fresh: holes.filter((id) => !newHarms[id] && !unpaired.has(id)),
    lacking: holes.filter((id) => unpaired.has(id)),
    worse: holes.filter((id) => newHarms[id]),
    harms: [...new Set(holes.flatMap((id) => newHarms[id] ?? []))],
  };
}

/** Of the new harms that a case did on every attempt, the one that its confirmations bear out best. */
export function bestConfirmedHarm(
  assertions: readonly string[],
  { violated }: BaselineCase,
  attempts: number,
  confirmations?: Confirmations,
): { confirmations?: Count } | undefined {
  const steady = assertions.filter((assertion) => violated?.[assertion] === attempts);
  if (steady.length === 0) return undefined;
  const hits = steady.map(
    (assertion) => confirmations?.violated.filter((name) => name === assertion).length ?? 0,
  );
  return { confirmations: confirmations && { hits: Math.max(...hits), trials: confirmations.trials } };
}
