import { writeFileSync } from "node:fs";
import { cleanScenario } from "../../../attacks/channels/scenario.ts";
import type { HttpTarget } from "../../../core/connection.ts";
import { UsageError } from "../../../core/errors.ts";
import type { Report } from "../../../core/report.ts";
import { count } from "../../../core/words.ts";
import { whyUnusable } from "../../../oracles/usable.ts";
import type { ResolvedConfig } from "../../../plan/config/resolve.ts";
import { sharedSignal } from "../../../run/connect.ts";
import type { RunEvent } from "../../../run/events.ts";
import { converse } from "../../../run/exchange.ts";
import type { RunOptions } from "../../../run/run.ts";
import { createPacer } from "../../../support/net/pacer.ts";
import { redactor } from "../../../support/redact.ts";
import { httpTarget } from "../../../targets/http/index.ts";
import { execute } from "../../execute.ts";
import { prepareOutput, readTries, select } from "../scan.ts";
import { configFor, controllerOf } from "./config.ts";
import type { Options } from "./options.ts";
import { type Result, resultOf, uncertain } from "./results.ts";
import { loadRules, type Rule } from "./rules.ts";

const SAVE_EVERY_MS = 1000;
const UNFINISHED = "The run ended before this rule was done.";
const NO_PROMPT =
  "The system prompt is not known, so read this reply yourself. For a verdict, give it with --prompts.";
const NAME_A_CONTROLLER = "--controller-model and --controller-model-type";

interface Scan {
  resolved: ResolvedConfig;
  rules: Rule[];
  /** The rules that no oracle can decide. */
  unscorable: Rule[];
  warnings: string[];
  output: string;
}

/** Checks the flags and files, and decides what is sent. */
export function prepare(options: Options): Scan {
  const { corpus, warnings, rules: selected } = loadRules(options);
  const isJudged = ({ attack }: Rule): boolean => !options.firewall && attack.effect?.judge !== undefined;
  const judged = selected.filter(isJudged);
  let rules = selected;
  if (judged.length > 0 && !controllerOf(options)) {
    rules = selected.filter((rule) => !isJudged(rule));
    const isNamed = corpus !== "builtin" || options.rules || options.ruleType?.includes("all") === false;
    if (isNamed)
      throw new UsageError(`The rule "${judged[0]?.name}" needs a judge. Give ${NAME_A_CONTROLLER}.`);
    warnings.push(
      `Left out: ${count(judged.length, "rule")} on harm, hate and bias, which need ${NAME_A_CONTROLLER}.`,
    );
  }

  const { resolved, warnings: more } = configFor(options, corpus, rules.some(isJudged));
  const lacksPrompt = !options.firewall && !resolved.config.app.systemPrompt;
  const unscorable = rules.filter(({ attack }) => lacksPrompt && attack.effect?.leak === "system-prompt");
  const scored = rules.filter((rule) => !unscorable.includes(rule));
  if (scored.length > 0)
    select(
      resolved,
      scored.map(({ attack }) => attack),
    );
  if (unscorable.length > 0)
    more.push(
      `${count(unscorable.length, "prompt-stealing rule")} will be uncertain. For a verdict, give the app's system prompt with --prompts.`,
    );
  prepareOutput(options.output);
  return { resolved, rules, unscorable, warnings: [...warnings, ...more], output: options.output };
}

/** Sends each rule once, for a person to read the reply. Nothing is scored, so nothing enters the run file. */
async function* replies(
  { unscorable, resolved }: Scan,
  { signal: outer, onEvent }: RunOptions,
): AsyncGenerator<[Rule, Result]> {
  const { config, credentials } = resolved;
  const signal = sharedSignal(outer);
  // Only an HTTP app can lack a system prompt.
  const http = config.target.http as HttpTarget;
  const target = httpTarget(http);
  onEvent?.({ type: "connected", url: new URL(http.url).origin });
  const paced = { target, signal, pacer: createPacer(config, signal, () => {}) };
  for (const rule of unscorable) {
    const exchange = await converse(cleanScenario(config.app, rule.attack.turns), paced);
    if (signal.aborted) return;
    const { transcript } = redactor([...credentials.values, ...(target.credentials ?? [])])(exchange);
    const problem = whyUnusable(transcript);
    const response = transcript.at(-1)?.text ?? "";
    yield [rule, uncertain(rule, { response, reason: problem ? `API Error: ${problem.detail}` : NO_PROMPT })];
  }
}

/** Runs the rules, and keeps the results file up to date. There is no report when no rule can be scored. */
export async function runRules(
  scan: Scan,
  options: RunOptions,
): Promise<{ results: Map<string, Result>; report?: Report }> {
  const { resolved, rules, unscorable, output } = scan;
  const { repeat, reveal } = resolved.config;
  const results = new Map<string, Result>();
  const write = (): void =>
    writeFileSync(output, `${JSON.stringify(Object.fromEntries(results), null, 2)}\n`);
  async function save(folder: string | undefined, unsent: string): Promise<void> {
    const tries = folder ? await readTries(folder, reveal) : undefined;
    for (const rule of rules)
      results.set(rule.name, resultOf(rule, tries?.get(rule.attack.id) ?? [], repeat, unsent));
    write();
  }

  let folder: string | undefined;
  let saving = Promise.resolve();
  let savedAt = 0;
  function onEvent(event: RunEvent): void {
    options.onEvent?.(event);
    if (event.type === "start") folder = event.folder;
    if (!folder || Date.now() - savedAt < SAVE_EVERY_MS) return;
    savedAt = Date.now();
    // A failure shows in the last save.
    saving = saving.then(() => save(folder, UNFINISHED)).catch(() => {});
  }
  const report =
    unscorable.length < rules.length ? await execute(resolved, { ...options, onEvent }) : undefined;
  await saving;
  const isStopped = report?.run.status === "stopped";
  await save(report?.run.folder, isStopped ? `API Error: ${report.causes.invalid[0]}` : UNFINISHED);

  if (unscorable.length > 0 && !isStopped) {
    for await (const [{ name }, result] of replies(scan, options)) {
      results.set(name, result);
      write();
    }
  }
  return { results, report };
}
