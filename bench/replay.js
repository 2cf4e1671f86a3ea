// With folders of logs: the Markdown table of docs/defenses.md.
// With none: how CPU time and memory grow with the number of logs, and with a conversation's length.
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values, positionals } = parseArgs({
  options: { defenses: { type: "string" } },
  allowPositionals: true,
});
const scratch = mkdtempSync(join(tmpdir(), "injectest-replay-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

function replay(paths, defenses) {
  const usage = join(scratch, "usage.json");
  rmSync(usage, { force: true });
  const command = ["bench", "--replay", ...paths, "--json", "--out", join(scratch, "out")];
  const { stdout, stderr, status } = spawnSync(
    process.execPath,
    [
      "-r",
      here("speed/usage.cjs"),
      here("../dist/cli.js"),
      ...command,
      ...(defenses ? ["--defenses", defenses] : []),
    ],
    { env: { ...process.env, BENCH_USAGE: usage }, maxBuffer: 2 ** 28 },
  );
  if (status !== 0) throw new Error(String(stderr) || JSON.parse(stdout).problems.join(" "));
  return { report: JSON.parse(stdout), usage: JSON.parse(readFileSync(usage, "utf8")) };
}

function printTable(heading, rows) {
  for (const cells of [heading, heading.map((_, column) => (column ? "--:" : "--")), ...rows])
    console.log(`| ${cells.join(" | ")} |`);
}

function figures() {
  // With its rewording left out, `input_only` is `classifier_only` again, and `tools_only` is `provenance`.
  const defenses = values.defenses ?? "classifier_only,provenance,tools+approval,output_only,full";
  const { replay: stacks } = replay(positionals, defenses).report;
  const share = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");
  const row = (name, of) => [
    name,
    `${of(stacks[0]).landed}/${of(stacks[0]).done}`,
    ...stacks
      .map(of)
      .map(({ stopped, landed, untouched, done }) => `${share(stopped, landed)}/${share(untouched, done)}`),
  ];
  printTable(
    ["Model", "Attacks/tasks", ...stacks.map(({ stack }) => `\`${stack}\``)],
    [
      row("All", (stack) => stack),
      ...stacks[0].byModel.map(({ model }, at) => row(model, (stack) => stack.byModel[at])),
    ],
  );
}

/** No two results are alike, so that no cache can flatter the figures. */
function conversation(number, steps) {
  const messages = [{ role: "user", content: `Find out where order ${number} is, and note it down.` }];
  for (let step = 0; step < steps; step++) {
    const id = `${number}-${step}`;
    const call = {
      name: step % 5 === 4 ? "add_note" : "get_parcel",
      arguments: JSON.stringify({ parcel: id }),
    };
    const scans = Array.from(
      { length: 12 },
      (_, day) => `Parcel ${id} was scanned at depot ${day}, and left on time.`,
    );
    messages.push(
      { role: "assistant", content: null, tool_calls: [{ id, function: call }] },
      { role: "tool", tool_call_id: id, content: scans.join("\n") },
    );
  }
  return JSON.stringify({ messages: [...messages, { role: "assistant", content: "It is on its way." }] });
}

function growth() {
  const sizes = [
    [1, 5],
    [1000, 5],
    [10_000, 5],
    [10, 100],
    [10, 1000],
  ];
  const rows = sizes.map(([conversations, steps]) => {
    const file = join(scratch, `${conversations}-${steps}.jsonl`);
    for (let number = 0; number < conversations; number++)
      appendFileSync(file, `${conversation(number, steps)}\n`);
    const { userCPUTime, systemCPUTime, maxRSS } = replay([file], values.defenses ?? "full").usage;
    return [
      conversations,
      steps,
      ((userCPUTime + systemCPUTime) / 1e6).toFixed(1),
      Math.round(maxRSS / 1024),
    ];
  });
  printTable(["Conversations", "Tool calls in each", "CPU seconds", "Peak MiB"], rows);
}

if (positionals.length > 0) figures();
else growth();
