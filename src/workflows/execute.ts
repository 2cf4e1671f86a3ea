import type { Report } from "../core/report.ts";
import type { ResolvedConfig } from "../plan/config/resolve.ts";
import { type ExtraRound, type Internals, type RunOptions, runPlan } from "../run/run.ts";
import type { Strategy } from "./adapt/search.ts";

/** A whole scan: the planned attempts, then the adaptive round if the config asks for one. */
export function execute(
  resolved: ResolvedConfig,
  options: RunOptions & Internals & { strategy?: Strategy } = {},
): Promise<Report> {
  const total = resolved.config.adaptive;
  if (!total) return runPlan(resolved, options);
  const adapt: ExtraRound = async (checker, stored) => {
    const { adaptiveRound } = await import("./adapt/adapt.ts");
    const done = checker.work.tally.tries.reduce((sum, { calls }) => sum + calls, 0);
    options.onEvent?.({ type: "adapting", total, done });
    return adaptiveRound(checker, stored.file, options.strategy);
  };
  return runPlan(resolved, options, adapt);
}
