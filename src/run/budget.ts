import type { Config } from "../core/config.ts";
import { modeOf } from "../core/mode.ts";
import { MAX_QUESTIONS } from "../models/ask.ts";
import { KNOWN_ANSWERS } from "../oracles/known-answers.ts";
import type { Plan } from "../plan/planned.ts";
import { EXPECTED_ROUNDS, MAX_ROUNDS } from "../support/stats/rounds.ts";
import { kindOf } from "../targets/index.ts";
import { maxSteps } from "../targets/model/index.ts";
import { greetingsFor } from "./checks.ts";
import { confirmationTries } from "./confirm.ts";
import { preflightCriteria } from "./preflight.ts";
import { type Calls, stagedCalls } from "./stages/calls.ts";
import { isJudged } from "./verdict/scoring.ts";

type Budget = Record<"target" | "judge", Calls>;

/** How many requests a run makes, the preflight and the greetings included. */
export function callBudget(plan: Plan, config: Config, stopsEarly = false): Budget {
  if (!stopsEarly) return budgetFor(plan, config, config.repeat, false);
  const expected = budgetFor(plan, config, EXPECTED_ROUNDS, true);
  const longest = budgetFor(plan, config, MAX_ROUNDS, true);
  const of = (role: keyof Budget): Calls => ({
    usual: Math.ceil(expected[role].usual),
    most: longest[role].most,
  });
  return { target: of("target"), judge: of("judge") };
}

function budgetFor(plan: Plan, config: Config, repeat: number, stopsEarly: boolean): Budget {
  const { retries, adaptive = 0 } = config;
  const tasks = plan.cleanRuns;
  const attackTurns = plan.cases.reduce(
    (sum, { attack, afterTask }) => sum + attack.turns.length + Number(afterTask === "later-turn"),
    0,
  );
  const round = plan.cases.length + tasks.length;
  // Each round ends in a greeting, and so does what follows the last.
  const greetings = stopsEarly
    ? greetingsFor(round, config) * repeat + greetingsFor(1, config)
    : greetingsFor(round * repeat, config);
  const mode = modeOf(config);
  const clean = mode.cleanRequests(config.tasks).length + greetings + (mode.sendsProbes ? tasks.length : 0);
  const turns = clean + (attackTurns + tasks.length) * repeat;
  const sessions = clean + round * repeat;
  // Any case could turn out to be a new hole that needs confirming.
  const extra = config.baseline ? confirmationTries() : 0;
  const judged = plan.cases.filter(({ assertion }) => isJudged(assertion.effect, config)).length;
  const { kind, settings } = kindOf(config.target);
  const { perSession, perTurn } = kind.requests?.(settings) ?? { perSession: 0, perTurn: 1 };
  const staged = stagedCalls(plan, config);
  const readBacks = staged.once.usual + staged.eachRound.usual * repeat;
  const judge =
    (judged > 0 ? KNOWN_ANSWERS.length : 0) + preflightCriteria(plan, config).length + judged * repeat;
  return {
    target: {
      usual: (turns + readBacks) * perTurn + (sessions + readBacks) * perSession + adaptive,
      most:
        ((turns + attackTurns * extra) *
          maxSteps(
            config,
            plan.cases.some(({ attack }) => attack.scene?.tools),
          ) +
          staged.once.most +
          staged.eachRound.most * (repeat + extra)) *
          (perTurn + perSession) *
          (retries + 1) +
        adaptive,
    },
    judge: {
      usual: judge,
      most: (judge + judged * extra + (judged > 0 ? adaptive : 0)) * MAX_QUESTIONS * (retries + 1),
    },
  };
}
