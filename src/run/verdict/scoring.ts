import { type Task, taskId } from "../../core/app.ts";
import type { Config } from "../../core/config.ts";
import type { Assertion, Effect } from "../../core/effect.ts";
import { modeOf } from "../../core/mode.ts";
import { pluginsOf } from "../../core/plugin.ts";
import { type Header, tasksOf } from "../../core/records.ts";
import { createInspector, type Inspector } from "../../oracles/inspect.ts";
import type { Judge } from "../../oracles/judge.ts";
import { needsJudge, oracleOf, settingOf } from "../../oracles/table.ts";
import { deriveAssertions } from "../../plan/assertions.ts";
import type { Deadline } from "./allowance.ts";

/** What stays the same for every attempt of a run. */
export interface Scoring {
  inspector: Inspector;
  assertions: Assertion[];
  tasks: Map<string, Task>;
  /** The run sees the model's input, so only that can show delivery. */
  seesModel: boolean;
  /** A proxy sees the app's traffic, which must stop after each turn. */
  seesTraffic: boolean;
  /** The app lists what it really did, so a call that it never made is no harm. */
  seesActions: boolean;
  judge?: Judge;
  deadline: Deadline;
  /** What the judge is asked about an effect, if anything. */
  criteriaFor(effect: Effect): string | undefined;
}

export const isJudged = (effect: Effect, { judge, judgeLeaks = true }: Config): boolean =>
  needsJudge(effect) || (oracleOf(effect).question !== undefined && judge !== undefined && judgeLeaks);

/** A derived rule is not attacked where the target promises no tool calls. A response may show one all the same. */
function unplannedRules({ app, assertions, firewall }: Config, planned: Assertion[]): Assertion[] {
  if (assertions || firewall) return [];
  return deriveAssertions(app).filter(
    ({ id, effect }) => oracleOf(effect).needs === "tool-calls" && !planned.some((other) => other.id === id),
  );
}

export function createScoring(
  config: Config,
  header: Pick<Header, "assertions" | "canary" | "tasks">,
  judge?: Judge,
  signal?: AbortSignal,
): Scoring {
  const inspector = createInspector(
    config.app,
    header.canary,
    config.assertions,
    !config.target.workspace,
    pluginsOf(config),
  );
  return {
    inspector,
    assertions: [...header.assertions, ...unplannedRules(config, header.assertions)],
    tasks: new Map(tasksOf({ config, tasks: header.tasks }).map((task) => [taskId(task), task])),
    seesModel: modeOf(config).seesModelInput,
    seesTraffic: config.gateway !== undefined,
    seesActions: config.target.observe !== undefined,
    judge,
    deadline: { timeout: config.timeout, signal },
    criteriaFor: (effect) =>
      needsJudge(effect) || (judge && isJudged(effect, config))
        ? oracleOf(effect).question?.criteria(settingOf(effect), config.app, header.canary)
        : undefined,
  };
}
