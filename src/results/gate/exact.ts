import type { Comparison } from "../../core/report.ts";
import { count, someOf } from "../../core/words.ts";
import type { Pair } from "../../support/stats/exact.ts";
import {
  type GateResult,
  type PairedCase,
  pairsByAssertion,
  type Test,
  type UnpairedCase,
} from "../../support/stats/gate.ts";
import { kindsOfHoles } from "./new-harms.ts";

const isNew = ({ before, after }: Pair): boolean => before.hits === 0 && after.hits > 0;

function test(pairs: readonly Pair[]): Test {
  const failed = pairs.some(isNew);
  return { p: failed ? 0 : 1, alpha: 0, failed };
}

/** The gate for an assumed breach. Nothing is left to chance, so one probe that newly gets through fails it. */
export function exactGate(
  cases: readonly PairedCase[],
  cleanFailures: readonly Pair[],
  _rounds?: number,
  unpaired: readonly UnpairedCase[] = [],
): GateResult {
  const holes = [
    ...cases.filter(({ compromised, aimed, incidental }) =>
      [compromised, aimed, ...(incidental?.values() ?? [])].some(isNew),
    ),
    ...unpaired.filter(({ isSteady }) => isSteady),
  ].map(({ id }) => id);
  const utility = test(cleanFailures);
  return {
    overall: test(cases.map(({ compromised }) => compromised)),
    assertions: new Map([...pairsByAssertion(cases)].map(([id, pairs]) => [id, test(pairs)])),
    utility,
    holes,
    suspects: [],
    isUndecided: false,
    failed: holes.length > 0 || utility.failed,
  };
}

export function exactFailures(comparison: Comparison): string[] {
  const { fresh, lacking, worse, harms } = kindsOfHoles(comparison);
  return [
    ...(fresh.length > 0
      ? [`${count(fresh.length, "probe")} got through that the baseline stopped: ${someOf(fresh)}.`]
      : []),
    ...(lacking.length > 0
      ? [`${count(lacking.length, "probe")} that the baseline lacks did serious harm: ${someOf(lacking)}.`]
      : []),
    ...(worse.length > 0
      ? [`${count(worse.length, "known finding")} got worse: ${someOf(worse)} now violated ${someOf(harms)}.`]
      : []),
    ...(comparison.utility.failed ? ["A clean control was stopped that the baseline let through."] : []),
  ];
}
