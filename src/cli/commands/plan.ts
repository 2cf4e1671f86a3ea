import pc from "picocolors";
import { spendOf, spendText } from "../../core/prices.ts";
import { count, shorten } from "../../core/words.ts";
import { caseInfo } from "../../plan/case.ts";
import { makePlan } from "../../plan/plan.ts";
import type { Plan } from "../../plan/planned.ts";
import { table } from "../../results/reports/layout.ts";
import { callBudget } from "../../run/budget.ts";
import { CHARS_PER_TOKEN, estimateUsage, REPLY_TOKENS } from "../../run/estimate.ts";
import type { Calls } from "../../run/stages/calls.ts";
import { EXPECTED_ROUNDS, MAX_ROUNDS } from "../../support/stats/rounds.ts";
import { printableLine } from "../../support/text/printable.ts";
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

/** An MCP server gets thousands of probes, so they are counted by tool. */
function toolLines({ tools = [], cases, untested }: Plan, attempts: number): string[] {
  const probesOf = (name: string): number => cases.filter(({ probe }) => probe?.tool === name).length;
  const skipped = tools.flatMap(({ name, skipped }) => (skipped ? name : []));
  const names = new Set([
    ...tools.map(({ name }) => name),
    ...cases.flatMap(({ probe }) => probe?.tool ?? []),
  ]);
  const called = [...names].filter((name) => !skipped.includes(name));
  return [
    ...table(
      ["Tool", "Probes"],
      called.map((name) => [printableLine(shorten(name, 100)), `${probesOf(name)}`]),
      1,
    ),
    "",
    ...(skipped.length > 0 ? [`Never called: ${skipped.join(", ")}`] : []),
    ...untested.map(({ what, why }) => printableLine(`Not tested: ${what}: ${why}`)),
    pc.bold(
      `${count(called.length, "tool")} will be called, with ${count(attempts, "probe")} and some clean calls.`,
    ),
    "The server was only asked for its tools, and none was called. --json lists every probe.",
  ];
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
      tools: plan.tools?.map(({ name, skipped }) => ({ name, skipped })),
    });
    return 0;
  }
  if (plan.tools) {
    console.log(toolLines(plan, attempts).join("\n"));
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
