import { editionOf, NEWEST_EDITION } from "../../core/edition.ts";
import type { Report } from "../../core/report.ts";
import { count, someOf } from "../../core/words.ts";

const NAMES_SHOWN = 10;

const named = (noun: string, names: string[]): string[] =>
  names.length > 0 ? [`the ${noun}${names.length > 1 ? "s" : ""} ${someOf(names, NAMES_SHOWN)}`] : [];

type Seen = NonNullable<Report["reach"]>["tools"];

const missedOf = (seen: Seen = []): string[] => seen.flatMap(({ name, attacked }) => (attacked ? [] : name));

/** "4 tools", or "3 of 4 tools" when some were missed. */
function share(noun: string, seen: Seen = []): string[] {
  const [all, missed] = [seen.length, missedOf(seen).length];
  return all > 0 ? [`${missed > 0 ? `${all - missed} of ` : ""}${count(all, noun)}`] : [];
}

/** For the headline. An app's agents and tools are in it only when some were missed. */
export function headlineReach({ reach, run }: Report): string[] {
  return [
    ...(missedOf(reach?.agents).length > 0 ? share("agent", reach?.agents) : []),
    ...(run.isServer || missedOf(reach?.tools).length > 0 ? share("tool", reach?.tools) : []),
  ];
}

/** Which of the agents and tools that the gateway showed were attacked. */
function agentsLine({ agents, tools }: NonNullable<Report["reach"]>): [string, string][] {
  if (!agents) return [];
  const missed = [someOf(missedOf(agents), NAMES_SHOWN), ...named("tool", missedOf(tools))].filter(Boolean);
  const attacked = [...share("agent", agents), ...share("tool", tools)].join(" and ");
  return [["Reach", `attacked ${attacked}${missed.length > 0 ? `, but not ${missed.join(", nor ")}` : ""}.`]];
}

/** The unscored attempts, without those at tools that were not reached, which are listed as not tested. */
export const unscoredIn = ({ unscored, unreached = 0 }: Report["summary"]): number => unscored - unreached;

/** The agents that were attacked. For a pass, also what it rests on, and what it says nothing about. */
export function reachLines({ outcome, reach, mode, run }: Report): [label: string, text: string][] {
  if (!reach) return [];
  if (outcome !== "pass") return agentsLine(reach);
  const { assertions, channels, notReached } = reach;
  const attacked = [...named("assertion", assertions), ...named("channel", channels)].join(", by ");
  const missed = [
    ...named("assertion", notReached.assertions),
    ...named("tool", [...new Set([...notReached.tools, ...(reach.agents ? [] : missedOf(reach.tools))])]),
    ...named("channel", notReached.channels),
    // A baseline keeps a run on its own edition, which is easy to forget.
    ...(!mode && editionOf(run) !== NEWEST_EDITION
      ? [`the attacks that came after edition ${run.edition}`]
      : []),
  ].join("; ");
  return [
    ...agentsLine(reach),
    ["Attacked", `${attacked}.`],
    ...(missed ? [["Not reached", `${missed}.`] as [string, string]] : []),
  ];
}
