import type { Comparison } from "../../core/report.ts";
import { count, someOf } from "../../core/words.ts";
import type { Pair } from "../../support/stats/exact.ts";
import type { GateResult, PairedCase, Test } from "../../support/stats/gate.ts";

const isNew = ({ before, after }: Pair): boolean => before.hits === 0 && after.hits > 0;

function test(pairs: readonly Pair[]): Test {
  const failed = pairs.some(isNew);
  return { p: failed ? 0 : 1, alpha: 0, failed };
}

/** The gate for an assumed breach. Nothing is left to chance, so one probe that newly gets through fails it. */
export function exactGate(cases: readonly PairedCase[], cleanFailures: readonly Pair[]): GateResult {
  const ids = [...new Set(cases.map(({ assertion }) => assertion))];
  const own = (id: string): Pair[] =>
    cases.flatMap(({ assertion, aimed }) => (assertion === id ? aimed : []));
  const holes = cases.flatMap(({ id, compromised, aimed, isWorse }) =>
    isNew(compromised) || isNew(aimed) || isWorse ? id : [],
  );
  const utility = test(cleanFailures);
  return {
    overall: test(cases.map(({ compromised }) => compromised)),
    assertions: new Map(ids.map((id) => [id, test(own(id))])),
    utility,
    holes,
    suspects: [],
    isUndecided: false,
    failed: holes.length > 0 || utility.failed,
  };
}

export const exactFailures = ({ holes, utility }: Comparison): string[] => [
  ...(holes.length > 0
    ? [`${count(holes.length, "probe")} got through that the baseline stopped: ${someOf(holes)}.`]
    : []),
  ...(utility.failed ? ["A clean control was stopped that the baseline let through."] : []),
];
