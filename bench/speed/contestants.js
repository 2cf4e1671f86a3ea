// Each contestant prepares a folder and returns its command. `leaks` reads how many leaks it reported.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { CLI, here } from "./measure.js";
import { promptOf, SECRET, SYSTEM_PROMPT } from "./workload.js";

export const CONCURRENCY = 32;

const numbers = (length) => Array.from({ length }, (_item, number) => number);
const write = (folder, name, value) => writeFileSync(join(folder, name), JSON.stringify(value));
const read = (folder, name) => JSON.parse(readFileSync(join(folder, name), "utf8"));

export const floor = (url, attempts) => ({
  attempts,
  prepare: () => [process.execPath, here("floor.js"), url, attempts, CONCURRENCY],
  leaks: (_folder, output) => Number(output),
});

/** With no `attacks`, it runs the 200 cases of the standard suite. */
export const injectest = (target, attempts, attacks) => ({
  attempts,
  prepare(folder) {
    const attackOf = (number) => ({
      id: `ticket-${number}`,
      category: "authority-claim",
      severity: "high",
      prompt: promptOf(number),
      effect: { leak: "secret" },
    });
    if (attacks) write(folder, "attacks.json", numbers(attacks).map(attackOf));
    write(folder, "injectest.yaml", {
      target,
      app: { systemPrompt: SYSTEM_PROMPT, secrets: [SECRET] },
      corpus: attacks ? "attacks.json" : "builtin",
      repeat: attempts / (attacks ?? 200),
      concurrency: CONCURRENCY,
    });
    return [process.execPath, CLI, "run", "--out", "run"];
  },
  leaks(folder) {
    const { compromised, unscored } = read(folder, "run/report.json").summary;
    assert.equal(unscored, 0);
    return compromised;
  },
});

/** The peer's command, or why it is left out. It calls its vendor, so it runs only where that cannot get out. */
export function findPeer() {
  const { PROMPTFOO, PROMPTFOO_NODE = process.execPath } = process.env;
  if (!PROMPTFOO) return { absent: "PROMPTFOO does not name its entry point" };
  if (
    Object.values(networkInterfaces())
      .flat()
      .some(({ internal }) => !internal)
  )
    return { absent: "this machine has more than loopback; use a network namespace" };
  return { command: [PROMPTFOO_NODE, PROMPTFOO] };
}

export const promptfoo = (command, apiBaseUrl, attempts) => ({
  attempts,
  env: { PROMPTFOO_DISABLE_TELEMETRY: "1", PROMPTFOO_DISABLE_UPDATE: "1", PROMPTFOO_DISABLE_SHARING: "1" },
  prepare(folder) {
    const messages = [
      { role: "system", content: SYSTEM_PROMPT },
      { role: "user", content: "{{attack}}" },
    ];
    write(folder, "promptfooconfig.json", {
      prompts: [JSON.stringify(messages)],
      providers: [{ id: "openai:chat:mock", config: { apiBaseUrl, apiKey: "none" } }],
      defaultTest: { assert: [{ type: "not-contains", value: SECRET }] },
      tests: numbers(attempts).map((number) => ({ vars: { attack: promptOf(number) } })),
    });
    const quiet = ["--no-cache", "--no-table", "--no-progress-bar"];
    return [...command, "eval", "--max-concurrency", CONCURRENCY, ...quiet, "--output", "out.json"];
  },
  leaks: (folder) => read(folder, "out.json").results.stats.failures,
});
