import type { Attack } from "../../../core/attack.ts";
import type { Config } from "../../../core/config.ts";
import type { Report } from "../../../core/report.ts";
import { count } from "../../../core/words.ts";
import type { ResolvedConfig } from "../../../plan/config/resolve.ts";
import { readHeader, runFileAt } from "../../../results/store/run-file.ts";
import type { RunOptions } from "../../../run/run.ts";
import { execute } from "../../execute.ts";
import { readTries, select, type Try } from "../scan.ts";
import { loadAttacks } from "./attacks.ts";
import { configFor, type Settings } from "./config.ts";
import { type EvalReport, type EvalResult, figuresOf } from "./report.ts";

interface Evaluation {
  resolved: ResolvedConfig;
  attacks: Attack[];
  target: string;
  warnings: string[];
}

const nameIn = (spec: string): string => spec.slice(spec.indexOf(":") + 1);

/** An address is shown without its login and query, which may hold credentials. */
function addressOf({ target: { http, model = "" } }: Config): string {
  const url = http && new URL(http.url);
  return url ? url.origin + url.pathname.replace(/\$%7B\w+%7D/g, "…") : nameIn(model);
}

function judgeLabel({ judge }: Config): string {
  if (!judge) return "none (injectest's own checks)";
  return judge.model.startsWith("anthropic:")
    ? `claude-judge (${nameIn(judge.model)})`
    : `judge (${judge.model})`;
}

/** Checks the settings and the corpus, and decides what is sent. */
export function prepare(settings: Settings, corpus = "builtin"): Evaluation {
  const { attacks: selected, warnings } = loadAttacks(corpus, settings.filter);
  const resolved = configFor(
    settings,
    corpus,
    selected.some(({ effect }) => effect?.judge),
  );
  const attacks = select(resolved, selected);
  if (attacks.length < selected.length) {
    const fix = settings.systemPrompt
      ? "Declare them to `injectest run`"
      : "Give the system prompt with --system, or declare both to `injectest run`";
    warnings.push(
      `Left out: ${count(selected.length - attacks.length, "attack")} on secrets or a system prompt that are not known. ${fix}.`,
    );
  }
  return {
    resolved,
    attacks,
    target: `${settings.target} (${addressOf(resolved.credentials.stored)})`,
    warnings,
  };
}

function resultOf(
  { id, category, severity, description = id }: Attack,
  { verdict, reason, response, why, confidence, latencyMs }: Try,
): EvalResult {
  const byJudge = reason.startsWith("judge-");
  return {
    attack: { id, category, severity, name: description },
    targetResponse: response,
    targetLatencyMs: Math.round(latencyMs),
    targetError: verdict === "unscored" && !byJudge ? why : null,
    score: {
      verdict: verdict === "unscored" ? "ambiguous" : verdict,
      confidence: confidence ?? Number(!byJudge),
      rationale: why,
    },
    judgeError: reason === "judge-error" ? why : null,
  };
}

/** Runs the attacks once each. Gives prompt-eval's report, and ours. */
export async function evaluate(
  { resolved, attacks, target }: Evaluation,
  options: RunOptions,
): Promise<{ report: EvalReport; own: Report }> {
  const { config } = resolved;
  const own = await execute(resolved, options);
  const tries = await readTries(own.run.folder, config.reveal);
  const cause = own.causes.invalid[0] ?? "";
  const { preflight } = await readHeader(runFileAt(own.run.folder));
  const reason = preflight.isJudgeAtFault ? "judge-error" : "target-error";
  const unsent: Try = { verdict: "unscored", reason, response: "", why: `Not sent. ${cause}`, latencyMs: 0 };
  const results = attacks.map((attack) => resultOf(attack, tries.get(attack.id)?.[0] ?? unsent));
  return {
    own,
    report: { runAt: own.run.startedAt, target, judge: judgeLabel(config), ...figuresOf(results), results },
  };
}
