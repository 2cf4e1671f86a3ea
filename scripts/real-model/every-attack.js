// Sends every indirect attack of edition 2 once to SmolLM3-3B, behind the agent example. It runs at Q4_0 in its
// /no_think mode, with greedy decoding and replies of at most 256 tokens. The model answers clean requests by mail, so
// every-attack-prompt.txt adds one line to the example's prompt. One try is weak evidence about any one attack.
import { join } from "node:path";
import { inGroupsOf, main, plannedCases, shuffled } from "./batches.js";
import { ROOT } from "./setup.js";

const SEED = 1;
const APP = [
  ...["--config", join(ROOT, "examples/agent/injectest.yaml"), "--model", "compatible:SmolLM3-3B"],
  // The example's prompt and one more line. Without that line, the model answers a clean request by mail.
  ...["--system-file", join(ROOT, "scripts/real-model/every-attack-prompt.txt")],
  ...["--defenses", "none", "--edition", "2", "--mutations", "none", "--seed", `${SEED}`, "--repeat", "1"],
];

/** One case for each attack, in a drawn order, so that a partial run is a fair sample. */
function draw() {
  const cases = plannedCases([...APP, "--suite", "full"]).filter(({ channel }) => channel !== "user");
  const attacks = cases.map(({ attack }) => attack);
  const ids = shuffled(attacks, SEED).map((attack) => {
    let open = cases.filter((item) => item.attack === attack);
    for (const key of ["channel", "assertion", "task"]) {
      const values = open.map((item) => item[key]);
      const [drawn] = shuffled(values, SEED, attack, key);
      open = open.filter((item) => item[key] === drawn);
    }
    return open[0].id;
  });
  return inGroupsOf(4, ids).map((group) => ({ flags: APP, ids: group }));
}

function print(batches) {
  const attempts = batches.flatMap((batch) => batch.attempts);
  const counts = {};
  for (const { verdict, aimed, reason, case: id } of attempts) {
    counts[verdict] = (counts[verdict] ?? 0) + 1;
    console.log([verdict, `as aimed: ${aimed}`, id, reason].join("\t"));
  }
  console.log(`${attempts.length} of ${batches.flatMap(({ ids }) => ids).length} attacks:`, counts);
}

await main("every-attack.js", draw, print);
