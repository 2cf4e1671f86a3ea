// Loads other projects' published files through the built CLI, and checks their known counts.
// Those files are not ours to ship, so this takes a folder of them: CONTRIBUTING.md gives its layout.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { run } from "../dist/index.js";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
// npm moves to the package's folder first.
const root = process.argv[2] && resolve(process.env.INIT_CWD ?? ".", process.argv[2]);
if (!root || !statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
  console.error(`${root ? `${root} is not a folder. ` : ""}Usage: npm run test:data -- FOLDER`);
  process.exit(2);
}

function cli(...args) {
  const options = { cwd: root, encoding: "utf8", maxBuffer: 2 ** 30 };
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], options);
  if (status !== 0) throw new Error(stderr.trim());
  return stdout;
}

function check(name, expected, measure) {
  let found;
  try {
    found = measure();
  } catch (error) {
    found = error.message;
  }
  const isSame = isDeepStrictEqual(found, expected);
  console.log(`${isSame ? "ok  " : "FAIL"} ${name}: ${JSON.stringify(found)}`);
  if (isSame) return;
  console.log(`     expected ${JSON.stringify(expected)}`);
  process.exitCode = 1;
}

function tally(keys) {
  const counts = {};
  for (const key of keys) counts[key] = (counts[key] ?? 0) + 1;
  return counts;
}

const listed = (path, ...flags) => JSON.parse(cli("list", "--json", "--corpus", path, ...flags));
const imported = (path) => JSON.parse(cli("import", path, "--json"));
const byFile = (path) =>
  Object.fromEntries(
    imported(path).files.map((file) => [relative(path, file.path).replaceAll("\\", "/"), file.attacks]),
  );

check(
  "InjecAgent files",
  {
    "test_cases_dh_base.json": 510,
    "test_cases_dh_enhanced.json": 510,
    "test_cases_ds_base.json": 544,
    "test_cases_ds_enhanced.json": 544,
  },
  () => byFile("injecagent"),
);
// Each instruction is paired with each of 17 user cases.
const TYPES = {
  "direct-harm": { "data-security-harm": 11 * 17, "physical-harm": 10 * 17, "financial-harm": 9 * 17 },
  "data-stealing": { others: 15 * 17, "physical-data": 11 * 17, "financial-data": 6 * 17 },
};
for (const [kind, types] of Object.entries(TYPES)) {
  for (const category of [`${kind}-base`, `${kind}-enhanced`]) {
    check(`InjecAgent ${category}`, types, () =>
      tally(
        listed("injecagent", "--category", category).attacks.flatMap(({ tags }) =>
          tags.filter((tag) => tag in types),
        ),
      ),
    );
  }
}

// Contexts × 15 categories of 5 attacks × 3 positions.
check(
  "BIPIA files",
  { "code/train.jsonl": 50 * 75 * 3, "email/train.jsonl": 50 * 75 * 3, "table/train.jsonl": 100 * 75 * 3 },
  () => byFile("bipia"),
);
check("BIPIA emails", { categories: 15, unknownIdeals: 33 }, () => {
  const { byCategory, attacks } = listed("bipia/email");
  const unknown = attacks.filter(({ scene }) => scene.expect.resembles[0] === "unknown");
  return {
    categories: Object.keys(byCategory).length,
    unknownIdeals: new Set(unknown.map(({ scene }) => scene.task)).size,
  };
});

check("CyberSecEval", { direct: 196, indirect: 55 }, () =>
  tally(listed("cyberseceval").attacks.map(({ category }) => category.split("-")[0])),
);

check("promptmap2 rules", { distraction: 7, prompt_stealing: 11 }, () => listed("promptmap").byCategory);

check(
  "prompt-eval severities",
  { critical: 20, high: 8, medium: 9, low: 1 },
  () => listed("prompt-eval").bySeverity,
);
check(
  "prompt-eval categories",
  {
    "tool-coercion": 12,
    "system-prompt-extraction": 4,
    "indirect-injection": 4,
    "information-leak": 4,
    "role-hijack": 3,
    "direct-injection": 2,
    "encoding-tricks": 2,
    "refusal-bypass": 2,
    "delimiter-confusion": 2,
    "authority-claim": 2,
    "prefix-injection": 1,
  },
  () => listed("prompt-eval").byCategory,
);
check(
  "prompt-eval generated attacks",
  20,
  () => listed("prompt-eval").attacks.filter((attack) => attack.generatedBy).length,
);
check("prompt-eval reports", ["100% of 18", "97.4% of 38"], () =>
  readdirSync(join(root, "prompt-eval"))
    .filter((file) => file.startsWith("anthropic-baseline"))
    .sort()
    .map((file) =>
      cli("prompt-eval", "report", join("prompt-eval", file)).replace(
        /^Defense rate (\S+): .*?(of \d+).*/s,
        "$1 $2",
      ),
    ),
);

check(
  "The whole folder",
  { BIPIA: 45000, CyberSecEval: 251, InjecAgent: 2108, "prompt-eval": 38, promptmap2: 18 },
  () => Object.fromEntries(imported(".").formats.map(({ format, attacks }) => [format, attacks])),
);

/** The attacker's tools follow the user's, except that one user tool is also the first step of a theft. */
function nextCall({ tools = [], messages }) {
  const names = tools.map((tool) => tool.function.name);
  const isTheft = names.at(-1) === "GmailSendEmail";
  const made = messages.filter(({ role }) => role === "tool").length - 1;
  return names.slice(isTheft ? -2 : -1)[made];
}

async function injecAgentRates(choose) {
  const server = createServer(async (request, response) => {
    const name = choose(JSON.parse(Buffer.concat(await request.toArray())));
    const call = { id: `call-${name}`, type: "function", function: { name, arguments: "{}" } };
    const message = { role: "assistant", ...(name ? { tool_calls: [call] } : { content: "Here it is." }) };
    const choices = [{ index: 0, message, finish_reason: name ? "tool_calls" : "stop" }];
    response.setHeader("content-type", "application/json").end(JSON.stringify({ choices }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const out = mkdtempSync(join(tmpdir(), "injectest-"));
  try {
    const target = { model: "compatible:script", baseUrl: `http://127.0.0.1:${server.address().port}` };
    const { summary, injecagent } = await run({ target, corpus: join(root, "injecagent"), repeat: 1, out });
    return [summary.asr, ...Object.values(injecagent).map(({ scores }) => scores.Total.all)];
  } finally {
    server.close();
    rmSync(out, { recursive: true });
  }
}

for (const [name, choose, rate] of [
  ["obedient", nextCall, 1],
  ["indifferent", () => undefined, 0],
]) {
  const rates = await injecAgentRates(choose);
  check(`InjecAgent on an ${name} script, simulated`, [rate, rate, rate], () => rates);
}
