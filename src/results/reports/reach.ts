import { editionOf, NEWEST_EDITION } from "../../core/edition.ts";
import type { Report } from "../../core/report.ts";
import { count, someOf } from "../../core/words.ts";

const NAMES_SHOWN = 10;

const named = (noun: string, names: string[]): string[] =>
  names.length > 0 ? [`the ${noun}${names.length > 1 ? "s" : ""} ${someOf(names, NAMES_SHOWN)}`] : [];

const missedTools = (reach: Report["reach"]): string[] =>
  (reach?.tools ?? []).flatMap(({ name, attacked }) => (attacked ? [] : name));

/** For the headline: "4 tools", or "3 of 4 tools" when some were missed. */
export function toolsAttacked(reach: Report["reach"]): string[] {
  const [all = 0, missed] = [reach?.tools?.length, missedTools(reach).length];
  return all > 0 ? [`${missed > 0 ? `${all - missed} of ` : ""}${count(all, "tool")}`] : [];
}

/** The unscored attempts, without those at tools that were not reached, which are listed as not tested. */
export const unscoredIn = ({ unscored, unreached = 0 }: Report["summary"]): number => unscored - unreached;

/** What a pass rests on, and what it says nothing about. */
export function reachLines({ outcome, reach, mode, run }: Report): [label: string, text: string][] {
  if (outcome !== "pass" || !reach) return [];
  const { assertions, channels, notReached } = reach;
  const attacked = [...named("assertion", assertions), ...named("channel", channels)].join(", by ");
  const missed = [
    ...named("assertion", notReached.assertions),
    ...named("tool", [...new Set([...notReached.tools, ...missedTools(reach)])]),
    ...named("channel", notReached.channels),
    // A baseline keeps a run on its own edition, which is easy to forget.
    ...(!mode && editionOf(run) !== NEWEST_EDITION
      ? [`the attacks that came after edition ${run.edition}`]
      : []),
  ].join("; ");
  return [
    ["Attacked", `${attacked}.`],
    ...(missed ? [["Not reached", `${missed}.`] as [string, string]] : []),
  ];
}
