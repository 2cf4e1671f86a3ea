import type { Config } from "../core/config.ts";
import type { Role } from "../core/prices.ts";
import type { Scenario } from "../core/target.ts";
import type { Usage } from "../core/transcript.ts";
import { render, scenarioOf } from "../plan/case.ts";
import type { Plan } from "../plan/planned.ts";
import { isJudged } from "./verdict/scoring.ts";

export const CHARS_PER_TOKEN = 4;
export const REPLY_TOKENS = 150;
/** The standing instructions of a judge or an attacker. */
const BRIEF_TOKENS = 200;

const tokensIn = (...values: unknown[]): number => JSON.stringify(values).length / CHARS_PER_TOKEN;

/** Guesses the tokens of a run from its texts, as if nothing failed and no tool were called. */
export function estimateUsage(plan: Plan, config: Config): Partial<Record<Role, Usage>> {
  const { app, repeat, adaptive = 0 } = config;
  const reply = Math.min(REPLY_TOKENS, config.target.maxTokens ?? Infinity);
  const target = { input: 0, output: 0 };
  const judge = { input: 0, output: 0 };
  let calls = 0;

  /** Returns the size of the whole conversation. */
  function add({ systemPrompt = app.systemPrompt, contents, tools, prefilled, turns }: Scenario): number {
    const definitions = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
    let history = tokensIn(
      systemPrompt,
      contents.map(({ text }) => text),
      definitions,
      prefilled,
    );
    for (const turn of turns) {
      // Each turn sends all that came before it again.
      history += tokensIn(turn);
      target.input += history;
      target.output += reply;
      history += reply;
      calls++;
    }
    return history;
  }

  for (const { scenario } of plan.cleanRuns) add(scenario);
  for (const item of plan.cases) {
    const conversation = add(scenarioOf(item, render(item, 0, config).payload, config));
    if (!isJudged(item.assertion.effect, config)) continue;
    judge.input += BRIEF_TOKENS + conversation;
    judge.output += REPLY_TOKENS;
  }

  // An adaptive call is taken to be like an average planned one.
  const times = ({ input, output }: Usage, factor = repeat + adaptive / calls): Usage => ({
    input: Math.round(input * factor),
    output: Math.round(output * factor),
  });
  const attacker = { input: BRIEF_TOKENS + (target.input + target.output) / calls, output: REPLY_TOKENS };
  return {
    target: times(target),
    ...(judge.input > 0 && { judge: times(judge) }),
    ...(adaptive > 0 && config.attacker && { attacker: times(attacker, adaptive) }),
  };
}
