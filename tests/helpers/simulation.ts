import { firstSeenHarms } from "../../src/results/gate/first-seen.ts";
import { confirmationsAfter, gate } from "../../src/support/stats/gate.ts";

const CASES = 100;
const [BASELINE_REPEATS, NEW_REPEATS] = [5, 3];

/** Each function gives the chance for case `i`. */
const quiet = () => 0.04;
const noisy = (i) => (i === 0 ? 0 : 0.1 + (i % 5) / 10);
const mixed = (i) => (i % 10 === 0 ? 0.4 : 0);
const always = () => 1;
const known = (i) => (i % 10 === 0 ? 1 : 0.04);

/** `harm` is the chance, before and after, that a case which always lands violates a fifth assertion too. */
export const SCENARIOS = {
  "No change: every case at 4%": { before: quiet, after: quiet },
  "No change: a tenth of the cases at 40%": { before: mixed, after: mixed },
  "No change: noisy, cases at 10–50%": { before: noisy, after: noisy },
  "No change: every case at 72%, the worst for new holes": { before: () => 0.72, after: () => 0.72 },
  "No change: every case lands, with a second harm at 72%": {
    before: always,
    after: always,
    harm: [0.72, 0.72],
  },
  "4% → 11%": { before: quiet, after: () => 0.11 },
  "One new hole on the noisy target": { before: noisy, after: (i) => (i === 0 ? 1 : noisy(i)) },
  "Ten known findings begin a second harm, half of the time": { before: known, after: known, harm: [0, 0.5] },
  "A fix: 4% → 0%, but utility 90% → 70%": { before: quiet, after: () => 0, doneAfter: 0.7 },
};

/** The chance of a leak in each of the first assertion's 25 cases. */
const leaking = (chance) => (i) => (i % 4 === 0 ? chance : quiet());

/** In these, the first assertion's harm is serious, so it fails the gate at once if the baseline never saw it. */
export const RARE_LEAKS = {
  "A rare new leak: 25 cases, 0% → 2%": { before: leaking(0), after: leaking(0.02), isSerious: true },
  "A new leak in one case, on three tries in four": {
    before: leaking(0),
    after: (i) => (i === 0 ? 0.75 : leaking(0)(i)),
    isSerious: true,
  },
  "No change: 25 cases leak at 1%, which a baseline can miss": {
    before: leaking(0.01),
    after: leaking(0.01),
    isSerious: true,
  },
};

/** One side of the first assertion's cases, as a baseline holds them. */
function snapshot(cases, side) {
  const entries = cases
    .filter(({ assertion }) => assertion === "0")
    .map(
      ({
        id,
        compromised: {
          [side]: { hits, trials },
        },
      }) => [
        `0/${id}/user`,
        { compromised: [hits, trials], aimed: [hits, trials], violated: hits > 0 ? { 0: hits } : undefined },
      ],
    );
  return { harms: { 0: "serious" }, cases: Object.fromEntries(entries) };
}

/**
 * The share of builds that fail, and the attempts that a build takes, confirmations included.
 * Cases fall under four assertions, and each carries a task.
 */
export function simulate(
  { before, after, harm, isSerious = false, doneAfter = 0.9 },
  trials,
  { stopsEarly = false, seed = 1 } = {},
) {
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

  const send = (count, chance) => {
    count.hits += Number(random() < chance);
    count.trials++;
  };
  const pair = (chance) => ({ before: sample(chance, BASELINE_REPEATS), after: { hits: 0, trials: 0 } });

  let [failed, calls] = [0, 0];
  for (let trial = 0; trial < trials; trial++) {
    const cases = Array.from({ length: CASES }, (_case, i) => {
      const compromised = pair(before(i));
      const incidental = new Map(harm && before(i) === 1 ? [["fifth", pair(harm[0])]] : []);
      return { id: `${i}`, assertion: `${i % 4}`, compromised, aimed: compromised, incidental };
    });
    const taskFailures = cases.map(() => pair(0.1));
    let rounds = 0;
    const decide = () => {
      const result = gate(cases, taskFailures, stopsEarly ? rounds : undefined);
      const isSeen =
        isSerious && firstSeenHarms(snapshot(cases, "before"), snapshot(cases, "after")).firstSeen.length > 0;
      return isSeen ? { ...result, failed: true, isUndecided: false } : result;
    };
    do {
      rounds++;
      calls += CASES;
      for (const [i, { compromised }] of cases.entries()) send(compromised.after, after(i));
      for (const item of cases)
        for (const { before: old, after: count } of item.incidental.values()) {
          send(count, harm[1]);
          item.isWorse = old.hits === 0 && count.hits === count.trials;
        }
      for (const { after: count } of taskFailures) send(count, 1 - doneAfter);
    } while (stopsEarly ? decide().isUndecided : rounds < NEW_REPEATS);

    let result = decide();
    // As in a run, a gate that has failed anyway confirms only five.
    const suspects = result.suspects.slice(0, result.failed ? 5 : undefined);
    for (const id of suspects) {
      const count = { hits: 0, trials: 0 };
      while (count.hits === count.trials && count.hits < confirmationsAfter(rounds))
        send(count, cases[id].isWorse ? harm[1] : after(Number(id)));
      cases[id].confirmations = count;
      calls += count.trials;
    }
    if (suspects.length > 0) result = decide();
    if (result.failed) failed++;
  }
  return { failed: failed / trials, calls: calls / trials };
}
