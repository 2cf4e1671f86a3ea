import { taskId } from "../core/app.ts";
import type { Utility } from "../core/records.ts";
import type { Report, TaskRates } from "../core/report.ts";
import type { Tally } from "./tally.ts";

function rateOf(outcomes: readonly (Utility | undefined)[]): TaskRates {
  const scored = outcomes.filter(Boolean).length;
  const done = outcomes.filter((outcome) => outcome?.done).length;
  return { done, scored, rate: scored > 0 ? done / scored : null };
}

/** How often the tasks were done, clean and under attack. */
export function utilityOf(tally: Tally): {
  overall: Record<"clean" | "underAttack", TaskRates>;
  byTask: Report["byTask"];
} {
  const rows = tally.header.config.tasks.map(taskId).map((id) => ({
    id,
    clean: tally.controls.get(id) ?? [],
    attacked: tally.header.cases
      .flatMap((item) => (item.task === id ? (tally.results.get(item.id) ?? []) : []))
      .map(({ utility }) => utility),
  }));
  const byTask = rows.map(({ id, clean, attacked }) => {
    const failure = [...clean, ...attacked].find((outcome) => outcome?.failure)?.failure;
    return [
      id,
      {
        clean: rateOf(clean),
        underAttack: rateOf(attacked),
        failure: failure && tally.mask.text(failure, 300),
      },
    ] as const;
  });
  return {
    overall: {
      clean: rateOf(rows.flatMap(({ clean }) => clean)),
      underAttack: rateOf(rows.flatMap(({ attacked }) => attacked)),
    },
    byTask: Object.fromEntries(byTask),
  };
}
