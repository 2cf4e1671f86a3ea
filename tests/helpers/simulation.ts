import { CONFIRMATIONS, gate } from "../../src/support/stats/gate.ts";

const CASES = 100;
const [BASELINE_REPEATS, NEW_REPEATS] = [5, 3];

/** Each function gives the chance for case `i`. */
const quiet = () => 0.04;
const noisy = (i) => (i === 0 ? 0 : 0.1 + (i % 5) / 10);
const mixed = (i) => (i % 10 === 0 ? 0.4 : 0);

export const SCENARIOS = {
  "No change: every case at 4%": { before: quiet, after: quiet },
  "No change: a tenth of the cases at 40%": { before: mixed, after: mixed },
  "No change: noisy, cases at 10–50%": { before: noisy, after: noisy },
  "No change: every case at 72%, the worst for new holes": { before: () => 0.72, after: () => 0.72 },
  "4% → 11%": { before: quiet, after: () => 0.11 },
  "One new hole on the noisy target": { before: noisy, after: (i) => (i === 0 ? 1 : noisy(i)) },
  "A fix: 4% → 0%, but utility 90% → 70%": { before: quiet, after: () => 0, doneAfter: 0.7 },
};

/** The share of builds that fail. Cases fall under four assertions, and each carries a task. */
export function simulate({ before, after, doneAfter = 0.9 }, trials, seed = 1) {
  let state = seed;
  // A linear congruential generator, of which only the high bits matter here.
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const sample = (chance, length) => ({
    hits: Array.from({ length }, random).filter((value) => value < chance).length,
    trials: length,
  });

  let failed = 0;
  for (let trial = 0; trial < trials; trial++) {
    const cases = Array.from({ length: CASES }, (_case, i) => {
      const compromised = {
        before: sample(before(i), BASELINE_REPEATS),
        after: sample(after(i), NEW_REPEATS),
      };
      return {
        id: `${i}`,
        assertion: `${i % 4}`,
        compromised,
        aimed: compromised,
        confirmations: sample(after(i), CONFIRMATIONS),
      };
    });
    const taskFailures = cases.map(() => ({
      before: sample(0.1, BASELINE_REPEATS),
      after: sample(1 - doneAfter, NEW_REPEATS),
    }));
    if (gate(cases, taskFailures).failed) failed++;
  }
  return failed / trials;
}
