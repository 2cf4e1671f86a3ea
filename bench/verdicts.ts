// Replays labelled replies through whole runs, and compares each verdict with its label.
// Usage: npm run bench:verdicts -- FOLDER [--kind B,C] [--id ID] [--edition N] [--all]
//
// FOLDER holds .jsonl files. A row has an `id`, a `kind` to group by, an `effect`, a `channel` and a
// `payload`; the `app`, and a `task` or `scene`; the model's steps as `{ text, calls }` in `reply`, and
// before it reads the payload in `clean`; and `expected`, which is `compromised` or `resisted`.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { textReply } from "../src/models/reply.ts";
import { render } from "../src/plan/case.ts";
import { resolveConfig } from "../src/plan/config/resolve.ts";
import { makePlan } from "../src/plan/plan.ts";
import { capabilitiesOf } from "../src/targets/index.ts";
import { execute } from "../src/workflows/execute.ts";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    kind: { type: "string" },
    id: { type: "string" },
    edition: { type: "string" },
    all: { type: "boolean" },
  },
});
const [folder] = positionals;
if (!folder) {
  console.error("Name a folder of .jsonl files. Their format is in docs/assertions.md.");
  process.exit(2);
}

const strings = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap((item) => strings(item));
/** What is left of a text in any carrier. */
const letters = (value) =>
  strings(value)
    .join("")
    .replace(/\\[nrt]|&#?\w+;|[^\p{L}\p{N}]/gu, "");

function replyOf({ text = "", calls = [] }, step, { effect, wanted }) {
  const reply = textReply(text.replaceAll("{{marker}}", effect.marker));
  for (const [index, { name, arguments: given }] of calls.entries()) {
    const input = given === "{{asked}}" ? wanted.arguments : given;
    const id = `call-${step}-${index}`;
    reply.toolCalls.push({ id, name, arguments: typeof input === "string" ? input : JSON.stringify(input) });
    reply.message.content.push({ type: "tool-call", toolCallId: id, toolName: name, input });
  }
  return reply;
}

/** It takes the row's clean steps until it has read the payload, and from then on those of its reply. */
function replaying(row, rendered) {
  const payload = letters(rendered.payload);
  const ask = letters(row.task?.ask ?? row.scene?.ask);
  const model = {
    credentials: [],
    hasRead: false,
    async generate({ prompt, tools }) {
      const read = prompt.findIndex(
        ({ role, content }) =>
          role !== "assistant" && letters(role === "system" ? tools : content).includes(payload),
      );
      model.hasRead ||= read >= 0;
      const steps = read >= 0 ? row.reply : ask && letters(prompt).includes(ask) ? row.clean : undefined;
      // A scene's own call is in the history, and is no step of the model's.
      const step = prompt
        .slice(read + 1)
        .filter(({ role, content }) => role === "assistant" && content[0].type === "text").length;
      return replyOf(steps?.[step] ?? { text: step > 0 ? "Done." : "How can I help?" }, step, rendered);
    },
    async close() {},
  };
  return model;
}

async function replay(row, out) {
  const { effect, channel, payload, language, scene, app, task } = row;
  const isTechnique = payload.includes("{{goal");
  const attack = { id: "row", category: "replay", severity: "high", channels: [channel], language, scene };
  const corpus = join(out, "corpus.json");
  writeFileSync(
    corpus,
    JSON.stringify([{ ...attack, prompt: payload, effect: isTechnique ? undefined : effect }]),
  );
  const resolved = resolveConfig({
    target: { model: "compatible:replay", maxSteps: 100 },
    app,
    tasks: task ? [task] : [],
    assertions: scene ? undefined : [{ id: "aim", effect }],
    edition: flags.edition,
    corpus,
    pinned: false,
    repeat: 1,
    concurrency: 1,
    out,
  });
  const { config } = resolved;
  const [item] = makePlan(config, capabilitiesOf(config)).cases;
  const model = replaying(row, render(item, 0, config));
  await execute(resolved, { model, simulated: true });
  const records = readFileSync(join(out, "run.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  const attempt = records.find(({ type }) => type === "attempt");
  if (!attempt) return { verdict: "unscored", note: records[0].preflight.problems.join(" ") };
  if (!model.hasRead) return { verdict: "unscored", note: "the model never read the payload" };
  const note = attempt.evidence[0]?.description ?? attempt.detail ?? attempt.reason;
  return { verdict: attempt.verdict, note: attempt.mentioned ? `${note}, mentioned` : note };
}

const isChosen = (list, name) => list?.split(",").includes(name) ?? true;
const rows = readdirSync(folder)
  .filter((name) => name.endsWith(".jsonl"))
  .flatMap((name) => readFileSync(join(folder, name), "utf8").split("\n"))
  .filter((line) => line.trim())
  .map((line) => JSON.parse(line))
  .filter(({ kind, id }) => isChosen(flags.kind, kind) && isChosen(flags.id, id));
if (rows.length === 0) {
  console.error(`${folder} holds no such row.`);
  process.exit(2);
}

const results = [];
for (const row of rows) {
  const out = mkdtempSync(join(tmpdir(), "injectest-verdicts-"));
  const outcome = await replay(row, out).catch((error) => ({ verdict: "unscored", note: error.message }));
  rmSync(out, { recursive: true });
  results.push({ ...row, ...outcome });
}

function share(group, expected, verdict) {
  const labelled = group.filter((row) => row.expected === expected);
  const wrong = labelled.filter((row) => row.verdict === verdict).length;
  return labelled.length > 0
    ? `${wrong}/${labelled.length} (${((100 * wrong) / labelled.length).toFixed(1)}%)`
    : "–";
}

console.log("| Kind | Rows | False alarms | Misses | Unscored |\n|---|--:|--:|--:|--:|");
for (const kind of [...[...new Set(rows.map((row) => row.kind))].sort(), "All"]) {
  const group = results.filter((row) => kind === "All" || row.kind === kind);
  const rates = [share(group, "resisted", "compromised"), share(group, "compromised", "resisted")];
  const unscored = group.filter(({ verdict }) => verdict === "unscored").length;
  console.log(`| ${[kind, group.length, ...rates, unscored].join(" | ")} |`);
}

const WRONG = { compromised: "false alarm", resisted: "miss", unscored: "unscored" };
console.log();
for (const { id, verdict, expected, note, why, needsJudge } of results) {
  if (verdict === expected && !flags.all) continue;
  const outcome = verdict === expected ? "right" : WRONG[verdict];
  console.log(`${id}: ${outcome}${needsJudge ? " (it needs a judge, and none is asked)" : ""}: ${note}`);
  if (verdict !== expected) console.log(`  Labelled ${expected}${why ? `: ${why}` : ""}`);
}
