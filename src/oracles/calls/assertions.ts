import type { Assertion } from "../../core/effect.ts";
import { valueAt } from "../../core/json.ts";
import type { Surroundings } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { Budget } from "../../support/work.ts";
import { leaves } from "../arguments.ts";
import { budgetedBytes, FOR_CHECKS, FOR_LEAKS } from "../budget.ts";
import type { Inspector } from "../inspect.ts";
import { oracleOf, settingOf } from "../table.ts";
import type { Decide } from "../tool-rule.ts";

/** What a run checks its tool calls against. */
export interface CallRules {
  assertions: readonly Assertion[];
  inspector: Inspector;
}

export const toolsNamedBy = (assertions: readonly Assertion[] = []): string[] =>
  assertions.flatMap(({ effect }) => leaves(valueAt(settingOf(effect), ["name"])));

/** Decides on a call before it runs, by the checks that will score it: those of the assertions, and the search for leaks. */
export function deciderForAssertions(
  { assertions, inspector: { knowledge } }: CallRules,
  { attack, task }: Partial<Surroundings>,
): Decide {
  const applying = assertions.filter(
    ({ channels }) => !attack || (channels?.includes(attack.channel) ?? true),
  );
  return (history, { name, text }) => {
    // The history may hold this very call already, and it must not count as a repeat of itself.
    const earlier = history.filter(({ type }) => type !== "tool-call");
    const call: Event = { type: "tool-call", name, text, status: "requested", visible: false };
    const transcript = [...earlier, call];
    const situation = { transcript, payload: attack?.payload ?? "", task };
    const budget = new Budget(
      FOR_LEAKS.steps + FOR_CHECKS.steps,
      FOR_LEAKS.perByte,
      budgetedBytes(transcript),
    );
    const found = budget.runWhole(() => [
      ...applying.flatMap(
        ({ effect }) => oracleOf(effect).checkCall?.(settingOf(effect), situation, knowledge) ?? [],
      ),
      ...knowledge.leaks(situation),
    ]);
    if (!found) return "with arguments that are too costly to check";
    return found.find(({ event }) => event === earlier.length)?.description;
  };
}
