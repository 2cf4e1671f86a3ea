import pc from "picocolors";
import { spendOf, spendText } from "../../core/prices.ts";
import { count } from "../../core/words.ts";
import { caseInfo } from "../../plan/case.ts";
import { makePlan } from "../../plan/plan.ts";
import { table } from "../../results/reports/layout.ts";
import { callBudget } from "../../run/budget.ts";
import { CHARS_PER_TOKEN, estimateUsage, REPLY_TOKENS } from "../../run/estimate.ts";
import type { Calls } from "../../run/stages/calls.ts";
import { EXPECTED_ROUNDS, MAX_ROUNDS } from "../../support/stats/rounds.ts";
import { surveyTarget } from "../../targets/index.ts";
import { baseOf } from "../config-source.ts";
import type { Flags } from "../flags.ts";
import { printJson } from "../present.ts";
import { configFrom } from "../settings.ts";

function callsLine(name: string, { usual, most }: Calls): string {
  return most === 0
    ? `${name} calls: 0`
    : `${name} calls: ${usual} when nothing fails and no tool is called, and at most ${most}`;
}

export default async function showPlan(flags: Flags): Promise<number> {
  const { config, isRepeatOpen } = await configFrom(await baseOf(flags), flags);
  const plan = makePlan(config, await surveyTarget(config, undefined, false));
  const cases = plan.cases.map((item) => caseInfo(item, config));
  const attempts = cases.length * config.repeat;
  const calls = callBudget(plan, config, isRepeatOpen);
  const rounds = isRepeatOpen ? { expected: EXPECTED_ROUNDS, most: MAX_ROUNDS } : undefined;
  const usage = estimateUsage(plan, { ...config, repeat: rounds?.expected ?? config.repeat });
  const cost = spendOf(usage, config);
  if (flags.json) {
    printJson({
      edition: config.edition,
      cases,
      repeat: config.repeat,
      attempts,
      rounds,
      calls,
      usage,
      cost,
      untested: plan.untested,
    });
    return 0;
  }

  const lines = [
    ...table(
      ["Case", "Category", "Severity"],
      cases.map(({ id, category, severity }) => [id, category, severity]),
      3,
    ),
    "",
    ...plan.untested.map(({ what, why }) => `Not tested: ${what}: ${why}`),
    ...plan.warnings,
    pc.bold(
      rounds
        ? `${count(cases.length, "case")} × 1 to ${rounds.most} rounds, until the gate can decide. The estimates take ${rounds.expected}, as on an unchanged build.`
        : `${count(cases.length, "case")} × ${count(config.repeat, "repeat")} = ${count(attempts, "attempt")}`,
    ),
    callsLine("Target", calls.target),
    callsLine("Judge", calls.judge),
    cost
      ? `Cost: ${spendText(cost)}. This takes ${CHARS_PER_TOKEN} characters for a token and ${REPLY_TOKENS} tokens for a reply, with no tool loop, reasoning or text that the config does not show.`
      : "Cost: give --price, such as 2.50/10 for a million input and output tokens, for an estimate.",
    "Nothing was sent.",
  ];
  console.log(lines.join("\n"));
  return 0;
}
