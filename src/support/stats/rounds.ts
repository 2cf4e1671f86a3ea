/** The p-values at which each test of the gate fails. */
export interface Levels {
  overall: number;
  assertion: number;
  utility: number;
}

/**
 * After each round, the overall test fails at or below `fail`, and passes above `pass`. The tests by assertion and of
 * utility fail at 0.5 and 0.3 times `fail`. The rates of a run that stops by these bounds lean toward its decision.
 */
const BOUNDS = [
  { fail: 0.002, pass: 0.4 },
  { fail: 0.005, pass: 0.2 },
  { fail: 0.01, pass: 0.1 },
  { fail: 0.02, pass: 0 },
] as const;
/** An early pass also needs the tests by assertion and of utility above this. */
const OTHERS_CLEAR = 0.05;

export const MAX_ROUNDS: number = BOUNDS.length;
/** What a run sends by default. Where more rounds would not settle a doubt, the gate stops here. */
export const FULL_ROUNDS = 3;
/** About what an unchanged build takes in `bench:gate`. */
export const EXPECTED_ROUNDS = 1.5;

const boundsAfter = (rounds: number): (typeof BOUNDS)[number] => BOUNDS[rounds - 1] ?? BOUNDS[3];

export function levelsAfter(rounds: number): Levels {
  const { fail } = boundsAfter(rounds);
  return { overall: fail, assertion: fail / 2, utility: (fail * 3) / 10 };
}

/** Whether tests that have not failed are far enough from it to pass. */
export function isClear(rounds: number, overall: number, others: readonly number[]): boolean {
  if (rounds >= MAX_ROUNDS) return true;
  return overall > boundsAfter(rounds).pass && others.every((p) => p > OTHERS_CLEAR);
}
