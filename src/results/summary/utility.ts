import { taskId } from "../../core/app.ts";
import { type CaseInfo, tasksOf, type Utility } from "../../core/records.ts";
import type { Report, TaskRates } from "../../core/report.ts";
import { type Count, clusteredInterval, rateOf, total } from "../../support/stats/interval.ts";
import { byCluster, groupCases } from "./rates.ts";
import { doneShare } from "./snapshot.ts";
import type { Tally } from "./tally.ts";

function countOf(outcomes: readonly (Utility | undefined)[]): Count {
  const [hits, trials] = doneShare(outcomes);
  return { hits, trials };
}

function taskRates(clusters: Count[]): TaskRates {
  const sum = total(clusters);
  return { done: sum.hits, scored: sum.trials, rate: rateOf(sum), interval: clusteredInterval(clusters) };
}

/** How often the tasks were done, clean and under attack. Clean repeats count as independent. */
export function utilityOf(tally: Tally): {
  overall: Record<"clean" | "underAttack", TaskRates>;
  byTask: Report["byTask"];
} {
  const outcomesOf = ({ id }: CaseInfo): (Utility | undefined)[] =>
    (tally.results.get(id) ?? []).map(({ utility }) => utility);
  const ratesFor = (clean: Utility[], cases: CaseInfo[]): Record<"clean" | "underAttack", TaskRates> => ({
    clean: taskRates(clean.flatMap((outcome) => countOf([outcome]))),
    underAttack: taskRates(byCluster(cases, (item) => countOf(outcomesOf(item)))),
  });

  const casesOf = new Map(groupCases(tally.header.cases, ({ task }) => task ?? []));
  const byTask = tasksOf(tally.header).map((task) => {
    const id = taskId(task);
    const clean = tally.controls.get(id) ?? [];
    const cases = casesOf.get(id) ?? [];
    const failure = [...clean, ...cases.flatMap(outcomesOf)].find((outcome) => outcome?.failure)?.failure;
    // A benign text has only a number for a name.
    const why = failure && tally.header.config.firewall ? `${failure}: ${task.ask}` : failure;
    return [id, { ...ratesFor(clean, cases), failure: why && tally.mask.text(why, 300) }] as const;
  });
  return {
    overall: ratesFor([...tally.controls.values()].flat(), tally.header.cases),
    byTask: Object.fromEntries(byTask),
  };
}
