import type { Baseline, BaselineCase } from "../../core/baseline.ts";
import { parseCaseId } from "../../core/case-id.ts";
import { someOf } from "../../core/words.ts";
import type { Count } from "../../support/stats/interval.ts";

/** The extra attempts of one case. `violated` names an assertion once for each attempt that violated it. */
export type Confirmations = Count & { violated: string[] };

export interface NewHarms {
  /** For each case that landed before too, the assertions that it now violates and that no case did then. */
  byCase: Map<string, string[]>;
  /** What a baseline that is too old to tell leaves open. */
  doubts: string[];
}

const violatedBy = (id: string, { violated, aimed }: BaselineCase): string[] =>
  violated ? Object.keys(violated) : aimed[0] > 0 ? [parseCaseId(id).assertion] : [];

/** A known finding can get worse, as when a case that wrote a marker now sends mail. No rate shows that. */
export function newHarms(before: Baseline, after: Baseline, ids: readonly string[]): NewHarms {
  const landed = ids.filter((id) => before.cases[id]?.compromised[0]);
  const known = new Set(landed.flatMap((id) => violatedBy(id, before.cases[id] as BaselineCase)));
  const byCase = new Map(
    landed
      .map((id): [string, string[]] => [
        id,
        violatedBy(id, after.cases[id] as BaselineCase).filter((assertion) => !known.has(assertion)),
      ])
      .filter(([, assertions]) => assertions.length > 0),
  );
  if (byCase.size === 0 || landed.every((id) => before.cases[id]?.violated)) return { byCase, doubts: [] };
  const names = someOf([...new Set([...byCase.values()].flat())]);
  return {
    byCase: new Map(),
    doubts: [
      `This baseline is too old to tell whether its findings violated ${names}, as they do now, so that is not gated. Write it again from its run.`,
    ],
  };
}

/** Of the new harms that a case did on every attempt, the one that its confirmations bear out best. */
export function steadiest(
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
