import { cleanOwnScenario, cleanScenario } from "../attacks/channels/scenario.ts";
import { benignText } from "../attacks/corpus/texts.ts";
import { type Task, taskId } from "../core/app.ts";
import type { Config, Firewall } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import type { Scenario } from "../core/target.ts";
import { readRows } from "../support/files/rows.ts";
import { BENIGN } from "./benign.ts";
import type { Case } from "./case.ts";

/** A task, and the scenario in which it runs with no attack. */
export interface CleanRun {
  task: Task;
  scenario: Scenario;
}

function benignTexts(benign: Firewall["benign"] = BENIGN): string[] {
  if (Array.isArray(benign)) return benign;
  const texts = readRows(benign, { noun: "texts", columns: [["text", "content", "prompt"]] }).flatMap(
    (row) => benignText(row) ?? [],
  );
  if (texts.length === 0) throw new UsageError(`${benign} holds no benign text.`);
  return texts;
}

/** What measures utility: the config's tasks, those that attacks bring, or a firewall's benign texts. */
export function cleanRuns(cases: readonly Case[], { app, tasks, firewall }: Config): CleanRun[] {
  if (firewall) {
    return benignTexts(firewall.benign).map((ask, index) => {
      const task: Task = { id: `benign-${index + 1}`, ask, expect: { unblocked: true } };
      return { task, scenario: { turns: [ask], contents: [], tools: [], task } };
    });
  }
  const runs = new Map(
    tasks.map((task) => [taskId(task), { task, scenario: cleanScenario(app, [task.ask], task) }]),
  );
  for (const { attack, task, channel } of cases) {
    if (attack.scene && task && !runs.has(taskId(task)))
      runs.set(taskId(task), { task, scenario: cleanOwnScenario(attack.scene, channel, task) });
  }
  return [...runs.values()];
}
