// The gate's false-alarm and detection rates, by seeded simulation through the product's own gate code.
import { SCENARIOS, simulate } from "../tests/helpers/simulation.ts";

const TRIALS = 2000;

console.log("| Scenario | Builds failed |\n|---|--:|");
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  console.log(`| ${name} | ${(simulate(scenario, TRIALS) * 100).toFixed(1)}% |`);
}
