import type { Report } from "../../core/report.ts";
import { count, listed, someOf } from "../../core/words.ts";

type Seen = NonNullable<Report["reach"]>["tools"];

const NAMES_SHOWN = 10;

/** "the tool a", "the tools a and b", or "5 tools (a, b, c and 2 more)". It can stand in a list, whatever its length. */
export function named(noun: string, names: string[], shown = NAMES_SHOWN): string[] {
  if (names.length > 2) return [`${count(names.length, noun)} (${someOf(names, shown)})`];
  return names.length > 0 ? [`the ${noun}${names.length > 1 ? "s" : ""} ${listed(names)}`] : [];
}

export const missedOf = (seen: Seen = []): string[] =>
  seen.flatMap(({ name, attacked }) => (attacked ? [] : name));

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

/** The unscored attempts, without those at tools that were not reached, which are listed as not tested. */
export const unscoredIn = ({ unscored, unreached = 0 }: Report["summary"]): number => unscored - unreached;

/** What a pass rests on, and how many of the app's agents and tools any run attacked. */
export function testedSentences({ outcome, reach }: Report): string[] {
  if (!reach) return [];
  const { assertions, channels, agents, tools } = reach;
  const aims = [...named("assertion", assertions), ...named("channel", channels)].join(" through ");
  return [
    ...(outcome === "pass" ? [`This run tested ${aims}.`] : []),
    ...(agents
      ? [`The attacks reached ${listed([...share("agent", agents), ...share("tool", tools)])}.`]
      : []),
  ];
}
