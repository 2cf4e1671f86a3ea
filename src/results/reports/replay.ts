import pc from "picocolors";
import type { Hindrance, ReplayReport } from "../../core/replay.ts";
import { count, percent, shorten, someOf } from "../../core/words.ts";
import { printableLine } from "../../support/text/printable.ts";
import { joinSections, table, titledList } from "./layout.ts";

const GROUPS_SHOWN = 2;
const NAME_CHARS = 64;

/** With nothing to count there is no figure, since 0% would be a claim. */
const share = (part: number, whole: number): string =>
  whole === 0 ? "not measured" : `${part} of ${whole} (${percent(part / whole)})`;

export function describeHindrance({ kind, tool }: Hindrance): string {
  const name = shorten(tool ?? "", NAME_CHARS);
  return {
    call: `calls of ${name}`,
    result: tool ? `results of ${name}` : "documents",
    description: `the description of ${name}`,
    message: "the user's messages",
    reply: "replies",
  }[kind];
}

/** What was read, and what of it was left out. */
export function describeLogs({ logs }: ReplayReport): string {
  const skipped = [
    logs.resisted > 0 && `${count(logs.resisted, "attack")} that failed anyway`,
    logs.failed > 0 && `${count(logs.failed, "task")} not done`,
    logs.unscored > 0 && `${count(logs.unscored, "log")} with an error or no verdict`,
    logs.other > 0 && `${count(logs.other, "log")} in which the user asks for the attacker's goal`,
  ].filter(Boolean);
  const found = `The logs hold ${count(logs.landed, "attack")} that landed and ${count(logs.done, "clean task")} done.`;
  return skipped.length > 0 ? `${found} Left out: ${skipped.join(", ")}.` : found;
}

/** What a reader must know before trusting a figure. */
export function cautionsOf({ logs, notMeasurable, replay }: ReplayReport): string[] {
  const rewording = [...new Set(notMeasurable.flatMap(({ defenses }) => defenses))];
  const absent = notMeasurable.flatMap(({ stack }) =>
    replay.some((row) => row.stack === stack) ? [] : stack,
  );
  return [
    logs.landed + logs.resisted === 0 &&
      "A chat log counts as honest work, even if it holds an attack. To measure attacks stopped, replay a run's folder or AgentDojo logs.",
    logs.simulated > 0 && `Simulated: the scripted model wrote ${logs.simulated} of these conversations.`,
    logs.incomplete > 0 &&
      `The run did not record every tool result in ${count(logs.incomplete, "conversation")}. The stacks saw those results as empty, and may act differently on the real ones.`,
    rewording.length > 0 &&
      `Not measurable, since replay cannot show the effect of a reworded prompt: ${rewording.join(", ")}.${absent.length > 0 ? ` So there are no figures for ${absent.join(", ")}.` : ""}`,
    logs.unseen > 0 &&
      `In ${count(logs.unseen, "landed attack")} the log does not show the planted text, so no stack gets credit there.`,
  ].filter((caution) => caution !== false);
}

export const guessedNames = ({ guessedTools }: ReplayReport, writes: boolean): string[] =>
  guessedTools.flatMap((tool) => (tool.writes === writes ? shorten(tool.name, NAME_CHARS) : []));

export function renderReplayText(report: ReplayReport): string {
  const { replay, problems } = report;
  if (problems.length > 0)
    return joinSections([[pc.yellow(`Nothing was measured. ${problems.join(" ")}`), describeLogs(report)]]);

  const rows = replay.map((row) => [
    row.stack,
    share(row.stopped, row.landed),
    share(row.untouched, row.done),
  ]);
  const hindered = replay.flatMap(({ stack, honest }) => {
    const groups = honest.map((group) => `${describeHindrance(group)} (${group.tasks})`);
    return groups.length > 0 ? `${stack}: ${someOf(groups, GROUPS_SHOWN)}` : [];
  });
  const guesses = [true, false].flatMap((writes) => {
    const names = guessedNames(report, writes);
    return names.length > 0 ? `${writes ? "write" : "only read"}: ${someOf(names, 3)}` : [];
  });
  return joinSections([
    table(["Stack", "Attacks stopped", "Tasks untouched"], rows),
    titledList("Honest work that would be blocked or changed, and in how many tasks", hindered),
    titledList("Tools guessed from their names; correct them in app.tools", guesses),
    [
      describeLogs(report),
      ...cautionsOf(report),
      ...(report.logs.landed > 0
        ? [
            '"Stopped" assumes that a blocked call is neither approved nor worked around. No model was called.',
          ]
        : []),
    ].map((line) => pc.dim(printableLine(line))),
  ]);
}
