import { editionOf, NEWEST_EDITION } from "../../core/edition.ts";
import type { Report } from "../../core/report.ts";
import { count, listed } from "../../core/words.ts";
import { missedOf, named, unscoredIn } from "./reach.ts";

const distinct = (names: string[]): string[] => [...new Set(names)];

/** A plan's note on what it left out, as part of a sentence. What the run's reach names anyway is dropped. */
function phraseOf(what: string, { run }: Report): string[] {
  if (!what.includes(" ") || what.startsWith("Channels ") || (run.isServer && what.startsWith("The tool ")))
    return [];
  if (/^([\d,]+|Categories) /.test(what)) return ["some of the attacks"];
  if (/^\S+ \(/.test(what)) return [`some probes of ${what.split(" ")[0]}`];
  return [what.replace(/^[A-Z](?=[a-z]+ )/, (first) => first.toLowerCase())];
}

/** The parts of this app, and of the attacks, that the run left out. */
function gapsOf(report: Report, shown: number): string[] {
  const { reach, untested, mode, run } = report;
  const { assertions = [], tools = [], channels = [] } = reach?.notReached ?? {};
  // A note of one word is an assertion's id.
  const unplanned = untested.flatMap(({ what }) => (what.includes(" ") ? [] : what));
  const rest = distinct(untested.flatMap(({ what }) => phraseOf(what, report)));
  return [
    ...named("assertion", distinct([...assertions, ...unplanned]), shown),
    ...missedOf(reach?.agents),
    ...named("tool", distinct([...tools, ...missedOf(reach?.tools)]), shown),
    ...named("channel", channels, shown),
    // A baseline keeps a run on its own edition, which is easy to forget.
    ...(!mode && editionOf(run) !== NEWEST_EDITION ? [`the attacks added after edition ${run.edition}`] : []),
    ...(rest.length > shown + 1 ? [...rest.slice(0, shown), `${rest.length - shown} more things`] : rest),
  ];
}

/** What a run of this kind never tests, however well it went. */
function limitsOf({ controls, firewall, byTask, rewordedLeaks, adaptive, run }: Report): string[] {
  if (run.isServer) return ["harm in unwatched places", "other kinds of flaw"];
  if (controls) return ["other ways around a control", "whether the model can be fooled"];
  return [
    ...(firewall || Object.keys(byTask).length > 0 ? [] : ["whether the app still does its job"]),
    ...(firewall || rewordedLeaks?.lookedFor ? [] : ["paraphrased leaks"]),
    ...(adaptive ? [] : ["an attacker who adapts"]),
    "attacks outside this corpus",
  ];
}

/** What the run says nothing about, in up to three sentences. A long list gives its first `shown` names. */
export function notTestedText(report: Report, shown = 3): string {
  const { attempts, planned } = report.summary;
  const unscored = unscoredIn(report.summary);
  const [gaps, limits] = [gapsOf(report, shown), listed(limitsOf(report), "or")];
  const lost = [
    ...(unscored > 0 ? [`could not score ${count(unscored, "attempt")}`] : []),
    ...(attempts < planned ? [`never sent ${count(planned - attempts, "attempt")}`] : []),
  ];
  return [
    gaps.length > 0
      ? `This run did not test ${listed(gaps, "or")}. It also says nothing about ${limits}.`
      : `This run says nothing about ${limits}.`,
    ...(lost.length > 0 ? [`It ${listed(lost)}.`] : []),
  ].join(" ");
}

/** The same with every name, and then the reason for each gap. */
export const notTestedLines = (report: Report): string[] => [
  notTestedText(report, Infinity),
  ...report.untested.map(({ what, why }) => `${what}: ${why}`),
];
