// The gate's false alarms, detections and calls, by seeded simulation through the product's own gate code.
import { RARE_LEAKS, SCENARIOS, simulate } from "../tests/helpers/simulation.ts";

const TRIALS = 2000;
const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;

console.log("| Scenario | Failed, stopping early | Failed, 3 repeats | Calls, of those with 3 repeats |");
console.log("|---|--:|--:|--:|");
const rare = Object.entries(RARE_LEAKS).flatMap(([name, scenario]) => [
  [name, scenario] as const,
  ["The same, as a lesser harm", { ...scenario, isSerious: false }] as const,
]);
for (const [name, scenario] of [...Object.entries(SCENARIOS), ...rare]) {
  const [early, fixed] = [simulate(scenario, TRIALS, { stopsEarly: true }), simulate(scenario, TRIALS)];
  console.log(
    `| ${name} | ${percent(early.failed)} | ${percent(fixed.failed)} | ${percent(early.calls / fixed.calls)} |`,
  );
}
