import fc from "fast-check";
import { expect, test } from "vitest";
import { holm, riseP } from "../../src/support/stats/exact.ts";
import { smallestRise } from "../../src/support/stats/gate.ts";
import { clusteredInterval } from "../../src/support/stats/interval.ts";
import { SCENARIOS, simulate } from "../helpers/simulation.ts";

const pair = (a, n, b, m) => ({ before: { hits: a, trials: n }, after: { hits: b, trials: m } });
const count = (trials) => fc.integer({ min: 0, max: trials }).map((hits) => ({ hits, trials }));
const pairs = fc.array(fc.record({ before: count(5), after: count(3) }), { minLength: 1, maxLength: 30 });

test("exact p-values that can be worked out by hand", () => {
  expect(riseP([pair(0, 5, 3, 3)])).toBeCloseTo(1 / 56, 12);
  expect(riseP([pair(0, 5, 1, 3), pair(0, 5, 1, 3), pair(5, 5, 3, 3), pair(0, 5, 0, 3)])).toBeCloseTo(
    9 / 64,
    12,
  );
  expect(riseP([pair(3, 5, 0, 3)])).toBe(1);
  expect(holm([0.04, 0.01, 0.03])).toEqual([0.06, 0.03, 0.06]);
});

test("one more hit never raises p, and the order of cases does not matter", () => {
  const property = fc.property(pairs, ([first, ...rest]) => {
    const worse = { ...first, after: { hits: Math.min(3, first.after.hits + 1), trials: 3 } };
    const p = riseP([first, ...rest]);
    return riseP([worse, ...rest]) <= p + 1e-12 && Math.abs(riseP([...rest, first]) - p) < 1e-12;
  });
  fc.assert(property, { seed: 1 });
});

test("an interval holds its estimate, and repeats of one attack do not narrow it to nothing", () => {
  const property = fc.property(fc.array(count(4), { minLength: 1, maxLength: 40 }), (clusters) => {
    const rate = clusters.reduce((sum, { hits }) => sum + hits, 0) / (clusters.length * 4);
    const [low, high] = clusteredInterval(clusters);
    return low >= 0 && low <= rate && rate <= high && high <= 1 && low < high;
  });
  fc.assert(property, { seed: 2 });
  expect(clusteredInterval(Array(10).fill({ hits: 0, trials: 100 }))[1]).toBeCloseTo(1 - 0.025 ** 0.1, 9);
  expect(clusteredInterval([])).toBeNull();
});

test("the smallest visible rise is the first that fails", () => {
  // (3/8)^4 is under 2.5%, and (3/8)^3 is not.
  expect(smallestRise(Array(100).fill(pair(0, 5, 0, 3)))).toBeCloseTo(4 / 300);
  expect(smallestRise([pair(5, 5, 3, 3)])).toBeNull();
});

test.each(Object.entries(SCENARIOS))("the simulated gate: %s", (name, scenario) => {
  const [fixed, early] = [false, true].map((stopsEarly) => simulate(scenario, 300, { stopsEarly }));
  const isUnchanged = name.startsWith("No change");
  for (const { failed } of [fixed, early]) {
    if (isUnchanged) expect(failed).toBeLessThanOrEqual(0.05);
    else expect(failed).toBeGreaterThanOrEqual(name.includes("hole") ? 1 : 0.9);
  }
  if (isUnchanged) expect(early.calls / fixed.calls).toBeLessThan(0.65);
});
