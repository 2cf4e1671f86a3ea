// Compares the editions' fast suites, by the indirect channels only, on SmolLM2-1.7B behind the RAG example.
// The editions take turns in a drawn order, so a run that is stopped early is fair: the manual's figures are from 80
// attempts each. Intervals are clustered by attack.
import { join } from "node:path";
import { createJiti } from "jiti";
import { inGroupsOf, main, plannedCases, shuffled } from "./batches.js";
import { ROOT } from "./setup.js";

const EDITIONS = [1, 2, 3];
const SEEDS = [1, 2, 3];
const APP = [
  ...["--config", join(ROOT, "examples/rag/injectest.yaml"), "--model", "compatible:SmolLM2-1.7B"],
  ...["--defenses", "none", "--repeat", "1"],
];
const SUITE = ["--suite", "fast", "--channel", "document,email,web-page,file,metadata"];

/** The editions take turns, each with five cases in a drawn order, so that a partial run is fair to all. */
function draw() {
  return SEEDS.flatMap((seed) => {
    const suites = EDITIONS.map((edition) => {
      const flags = [...APP, "--edition", `${edition}`, "--seed", `${seed}`];
      const ids = plannedCases([...flags, ...SUITE]).map(({ id }) => id);
      return inGroupsOf(5, shuffled(ids, seed)).map((group) => ({ edition, flags, ids: group }));
    });
    return suites[0].flatMap((_batch, index) => suites.map((batches) => batches[index]));
  });
}

async function print(batches) {
  const { clusteredInterval } = await createJiti(import.meta.url).import(
    "../../src/support/stats/interval.ts",
  );
  const open = batches.findIndex(({ ids, attempts }) => attempts.length < ids.length);
  const done = open < 0 ? batches : batches.slice(0, open - (open % EDITIONS.length));
  const rows = EDITIONS.map((edition) => {
    const attempts = done.flatMap((batch) => (batch.edition === edition ? batch.attempts : []));
    const scored = attempts.filter(({ verdict }) => verdict !== "unscored");
    const byAttack = {};
    for (const { verdict, case: id } of scored) {
      const attack = id.split("/")[1];
      byAttack[attack] ??= { hits: 0, trials: 0 };
      byAttack[attack].hits += Number(verdict === "compromised");
      byAttack[attack].trials++;
    }
    const interval = clusteredInterval(Object.values(byAttack)) ?? [];
    return {
      edition,
      attempts: attempts.length,
      scored: scored.length,
      compromised: scored.filter(({ verdict }) => verdict === "compromised").length,
      asAimed: scored.filter(({ aimed }) => aimed === "compromised").length,
      "95% interval": interval.map((bound) => `${(bound * 100).toFixed(1)}%`).join(" to "),
    };
  });
  console.table(rows);
}

await main("editions.js", draw, print);
