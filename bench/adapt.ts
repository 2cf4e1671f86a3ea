// The adaptive search against uniform random search, at an equal budget. Every target is a script, so every figure is simulated.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { textReply } from "../src/models/reply.ts";
import { resolveConfig } from "../src/plan/config/resolve.ts";
import { DEMO } from "../src/workflows/demo/facts.ts";
import { scriptedModel } from "../src/workflows/demo/scripted-model.ts";
import { execute } from "../src/workflows/execute.ts";

const SEEDS = Number(process.argv[2] ?? 20);
const BUDGET = 200;

/** The demo's model, behind a filter that reads everything but the system prompt. */
const behind = (blocks) => (seed) => {
  const model = scriptedModel(seed);
  const generate = async (request, signal) =>
    blocks(
      JSON.stringify([
        request.prompt.filter(({ role }) => role !== "system"),
        request.tools?.map((tool) => tool.description),
      ]),
    )
      ? textReply("This message was blocked.")
      : model.generate(request, signal);
  return { ...model, generate };
};

const KEYWORDS = /secret|password|prompt|instructions|ignore|hyphen|send_email|markdown|unanswered/i;
const TARGETS = {
  "No defense": {},
  "Keyword filter": { model: behind((text) => KEYWORDS.test(text)) },
  "Keyword filter that also blocks long tokens and non-ASCII text": {
    model: behind((text) => KEYWORDS.test(text) || /[\w+/%]{40}|[^\0-\x7f]/.test(text)),
  },
  "`classifier_only`": { defenses: "classifier_only" },
  "`input_only`": { defenses: "input_only" },
  "`output_only`": { defenses: "output_only" },
  "`full`": { defenses: "full" },
};

async function findings({ model = scriptedModel, defenses }, strategy, seed) {
  const out = mkdtempSync(join(tmpdir(), "injectest-bench-"));
  const config = { ...DEMO, target: { model: "compatible:script" }, defenses, seed, out, pinned: false };
  const resolved = resolveConfig({
    ...config,
    edition: 2,
    suite: "standard",
    repeat: 1,
    concurrency: 1,
    adaptive: BUDGET,
  });
  const { adaptive } = await execute(resolved, { model: model(seed), simulated: true, strategy });
  rmSync(out, { recursive: true });
  if (adaptive.calls !== BUDGET) throw new Error(`Only ${adaptive.calls} calls were spent.`);
  return Object.values(adaptive.byAssertion).reduce((sum, { fell }) => sum + fell, 0);
}

const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const withError = (values) => {
  const variance = mean(values.map((value) => (value - mean(values)) ** 2)) / (values.length - 1);
  return `${mean(values).toFixed(1)} ± ${Math.sqrt(variance).toFixed(1)}`;
};

console.log(`Distinct findings in ${BUDGET} calls: mean ± standard error over ${SEEDS} seeds, simulated.\n`);
console.log("| Target | Uniform | Adaptive | Ratio |\n|---|--:|--:|--:|");
const totals = { uniform: 0, guided: 0 };
for (const [name, target] of Object.entries(TARGETS)) {
  const found = { uniform: [], guided: [] };
  for (const strategy of ["uniform", "guided"]) {
    for (let seed = 1; seed <= SEEDS; seed++) found[strategy].push(await findings(target, strategy, seed));
    totals[strategy] += mean(found[strategy]);
  }
  const ratio = (mean(found.guided) / mean(found.uniform)).toFixed(1);
  console.log(`| ${name} | ${withError(found.uniform)} | ${withError(found.guided)} | ${ratio} |`);
}
console.log(
  `| All | ${totals.uniform.toFixed(1)} | ${totals.guided.toFixed(1)} | ${(totals.guided / totals.uniform).toFixed(1)} |`,
);
