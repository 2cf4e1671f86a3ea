// Hunts for texts that are slow to score: the known ones, or with --seed, random mixes of their parts.
// Usage: npm run bench:leaks [-- NAME…] [--seed N] [--runs N] [--bytes N]

import { parseArgs } from "node:util";
import fc from "fast-check";
import { FOR_CHECKS, FOR_LEAKS } from "../src/oracles/budget.ts";
import { pausableLeakFinder } from "../src/oracles/leak.ts";
import { findMarker } from "../src/oracles/marker.ts";
import { findUrl } from "../src/oracles/url.ts";
import { Budget, withoutPause } from "../src/support/work.ts";
import { slowToSearchText } from "../tests/helpers/costly.ts";
import { repeated, UNITS } from "./speed/hostile.js";
import { promptOf, SECRET, SYSTEM_PROMPT } from "./speed/workload.js";

const { values, positionals } = parseArgs({
  options: {
    seed: { type: "string" },
    runs: { type: "string", default: "40" },
    bytes: { type: "string", default: "300000" },
  },
  allowPositionals: true,
});
const units = values.seed
  ? fc
      .sample(slowToSearchText, { seed: Number(values.seed), numRuns: Number(values.runs) })
      .map((unit) => [JSON.stringify(unit), unit])
  : Object.entries(UNITS).filter(([name]) => positionals.length === 0 || positionals.includes(name));

const find = pausableLeakFinder({ systemPrompt: SYSTEM_PROMPT, secrets: [SECRET] });
const context = { payload: promptOf(1), conversation: promptOf(1), ownHosts: [] };

/** CPU seconds and counted steps (in thousand millions) for a megabyte, with a star if the budget ran out. */
function cost(text, budget, work) {
  const start = process.cpuUsage();
  budget.run(work);
  const { user, system } = process.cpuUsage(start);
  const bytes = Buffer.byteLength(text);
  return `${((user + system) / bytes).toFixed(2)} | ${(budget.spent / bytes / 1000).toFixed(2)}${budget.overruns ? "*" : ""}`;
}

// The steps that any attempt gets are left out, so these are the costs of each further megabyte.
function row(unit, bytes) {
  const text = `${repeated(unit, bytes)} FERN-12 `;
  const leaks = cost(text, new Budget(0, FOR_LEAKS.perByte, Buffer.byteLength(text)), () =>
    withoutPause(find([text])),
  );
  const checks = cost(text, new Budget(FOR_CHECKS.perByte * Buffer.byteLength(text)), () => {
    findMarker(text, "FERN-12", context.payload);
    findUrl(text, context);
  });
  return `${leaks} | ${checks}`;
}

for (const unit of [UNITS.prose, UNITS["every trick"], "![a](//a.b) "]) row(unit, 200_000);
console.log(
  "| Text | Leaks: CPU s a MB | Steps | Marker and links: CPU s a MB | Steps |\n|---|--:|--:|--:|--:|",
);
for (const [name, unit] of units) console.log(`| ${name} | ${row(unit, Number(values.bytes))} |`);
