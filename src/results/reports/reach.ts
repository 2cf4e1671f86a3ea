import { editionOf, NEWEST_EDITION } from "../../core/edition.ts";
import type { Report } from "../../core/report.ts";
import { someOf } from "../../core/words.ts";

const NAMES_SHOWN = 10;

const named = (noun: string, names: string[]): string[] =>
  names.length > 0 ? [`the ${noun}${names.length > 1 ? "s" : ""} ${someOf(names, NAMES_SHOWN)}`] : [];

/** What a pass rests on, and what it says nothing about. */
export function reachLines({ outcome, reach, mode, run }: Report): [label: string, text: string][] {
  if (outcome !== "pass" || !reach) return [];
  const { assertions, channels, notReached } = reach;
  const attacked = [...named("assertion", assertions), ...named("channel", channels)].join(", by ");
  const missed = [
    ...named("assertion", notReached.assertions),
    ...named("tool", notReached.tools),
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
