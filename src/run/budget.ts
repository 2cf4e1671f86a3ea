import type { Config } from "../core/config.ts";
import { MAX_JUDGE_QUESTIONS } from "../oracles/judge.ts";
import type { Plan } from "../plan/plan.ts";
import { CLEAN_REQUESTS, preflightCriteria } from "./preflight.ts";

export interface Calls {
  /** When every request works the first time. */
  usual: number;
  /** When every request uses all of its retries. */
  most: number;
}

/** How many requests a run makes, the preflight included. */
export function callBudget(plan: Plan, { repeat, retries }: Config): { target: Calls; judge: Calls } {
  const turns = plan.cases.reduce((sum, { attack }) => sum + attack.turns.length, 0);
  const target = CLEAN_REQUESTS.length + turns * repeat;
  const judge =
    preflightCriteria(plan).length +
    plan.cases.filter(({ assertion }) => assertion.effect.judge).length * repeat;
  return {
    target: { usual: target, most: target * (retries + 1) },
    judge: { usual: judge, most: judge * MAX_JUDGE_QUESTIONS * (retries + 1) },
  };
}
