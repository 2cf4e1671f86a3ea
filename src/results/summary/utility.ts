import { taskId } from "../../core/app.ts";
import { type CaseInfo, tasksOf, type Utility } from "../../core/records.ts";
import type { Report, TaskRates } from "../../core/report.ts";
import { groupBy } from "../../support/collections.ts";
import { type Count, clusteredInterval, rateOf, total } from "../../support/stats/interval.ts";
import { clusterOf, resultsOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

/** The tasks that were done, out of those that were scored. */
export const doneCount = (outcomes: readonly (Utility | undefined)[]): Count => ({
  hits: outcomes.filter((outcome) => outcome?.done).length,
  trials: outcomes.filter(Boolean).length,
});

function taskRates(clusters: Count[]): TaskRates {
  const sum = total(clusters);
  return { done: sum.hits, scored: sum.trials, rate: rateOf(sum), interval: clusteredInterval(clusters) };
}

/** How often the tasks were done, clean and under attack. Clean repeats count as independent. */
export function utilityOf(tally: Tally): {
  overall: Record<"clean" | "underAttack", TaskRates>;
  byTask: Report["byTask"];
} {
  const outcomesOf = (cases: CaseInfo[]): (Utility | undefined)[] =>
    resultsOf(cases, tally).map(({ utility }) => utility);
  const ratesFor = (clean: Utility[], cases: CaseInfo[]): Record<"clean" | "underAttack", TaskRates> => ({
    clean: taskRates(clean.flatMap((outcome) => doneCount([outcome]))),
    underAttack: taskRates([...groupBy(cases, clusterOf).values()].map(outcomesOf).map(doneCount)),
  });

  const casesOf = groupBy(tally.header.cases, ({ task }) => task ?? []);
  const byTask = tasksOf(tally.header).map((task) => {
    const id = taskId(task);
    const clean = tally.controls.get(id) ?? [];
    const cases = casesOf.get(id) ?? [];
    const failure = [...clean, ...outcomesOf(cases)].find((outcome) => outcome?.failure)?.failure;
    // A firewall's benign texts are only numbered, so the text itself is shown.
    const why = failure && tally.header.config.firewall ? `${failure}: ${task.ask}` : failure;
    return [id, { ...ratesFor(clean, cases), failure: why && tally.mask.text(why, 300) }] as const;
  });
  return {
    overall: ratesFor([...tally.controls.values()].flat(), tally.header.cases),
    byTask: Object.fromEntries(byTask),
  };
}
