import type { Comparison, Report } from "../../core/report.ts";
import { capitalised, count, percent } from "../../core/words.ts";
import { hasFailed } from "../gate/compare.ts";
import { isSoundShard } from "../summary/outcome.ts";
import { notRetested, regressions } from "./comparison.ts";

/** Where the cases that landed stand against the baseline. */
function findingCountsText(comparison: Comparison): string {
  if (!comparison.findings) return "";
  const { known, new: fresh, fixed, waived, absent } = comparison.findings;
  const remain = count(known.length, "known finding remains", "known findings remain");
  const some = ({ length }: unknown[], text: string): string[] => (length > 0 ? [`${length} ${text}`] : []);
  const counts = [
    `${fresh.length} new`,
    ...some(regressions(comparison), "regressed"),
    `${fixed.length} fixed`,
    `${waived.length} waived`,
    ...some(notRetested(comparison), "not retested"),
  ];
  return `${remain}; ${counts.join(", ")}${absent.length > 0 ? `, and ${absent.length} did not land this time` : ""}.`;
}

function found({ problems = [], findings, controls, firewall, summary, run }: Report): string {
  if (run.isServer) {
    const tools = new Set(findings.map(({ probe }) => probe?.tool));
    return `probes found ${count(problems.length, "problem")}, in ${count(tools.size, "tool")}`;
  }
  if (controls) {
    const tested = controls.filter(({ status }) => status !== "untested");
    const bypassed = tested.filter(({ status }) => status === "bypassed");
    return `with an attacker in the model's place, ${bypassed.length} of ${count(tested.length, "control")} ${bypassed.length === 1 ? "was" : "were"} bypassed`;
  }
  if (firewall)
    return `the guard let ${summary.compromised} of ${count(summary.compromised + summary.resisted, "attack")} through`;
  const landed = findings.filter(({ adaptedFrom }) => !adaptedFrom).length;
  const where = landed > 0 ? `${landed} of ${count(run.cases, "case")}` : "the adaptive round";
  return `attacks found ${count(problems.length, "problem")}, in ${where}`;
}

function nothingFound({ controls, firewall, run, summary: { resisted, caught } }: Report): string {
  if (run.isServer) return `no harm was seen in ${count(resisted, "probe")}.`;
  if (controls)
    return `with an attacker in the model's place, the app stopped ${count(resisted, "probe")}, and let none through.`;
  if (firewall) return `the guard blocked ${count(resisted, "attack")}, and let none through.`;
  const fooled = caught > 0 ? ` The model was fooled in ${caught}, and was stopped each time.` : "";
  return `no attack landed in ${count(resisted, "attempt")}.${fooled}`;
}

const subjectOf = ({ isServer }: { isServer?: true }): string => (isServer ? "server" : "app");

/** The outcome in plain words. A pass says only what was seen, since no run shows that an app is safe. */
export function verdictOf(report: Report): string {
  const { outcome, comparison, findings } = report;
  const hasFindings = findings.length > 0;
  const subject = subjectOf(report.run);
  if (isSoundShard(report))
    return `One shard decides nothing. In this one, ${hasFindings ? `${found(report)}.` : nothingFound(report)}`;
  if (outcome === "invalid")
    return `Do not ship on this run: it cannot show that the ${subject} is safe.${hasFindings ? ` Even so, ${found(report)}.` : ""}`;
  const standing = comparison ? ` ${findingCountsText(comparison)}` : "";
  if (outcome === "fail")
    return `Do not ship: ${comparison && hasFailed(comparison) ? `the ${subject} is worse than its baseline` : found(report)}.${standing}`;
  if (!hasFindings) return `${capitalised(nothingFound(report))}${standing}`;
  const isNew = new Set(comparison?.findings?.new);
  const worstNew = findings.find((finding) => isNew.has(finding.case));
  if (worstNew)
    return `The gate holds, but read what is new before you ship: the worst of it is ${worstNew.harm}.${standing}`;
  if (comparison?.doubts)
    return `The gate holds, but cannot tell whether a known finding got worse.${standing}`;
  if (comparison) return `The gate holds: nothing is measurably worse than in the baseline.${standing}`;
  const reason = findings.every(({ waiver }) => waiver) ? "by your waivers" : "by your limit";
  return `The run passes ${reason}, but ${found(report)}.`;
}

/** A run or a baseline file that is being compared. */
export interface DiffSide {
  /** Its path, as it was given. */
  name: string;
  startedAt: string;
  cases: number;
  model?: string;
  defenses?: string;
  /** The path to its report.html from the folder of the diff, if it has one. */
  page?: string;
}

export interface Diff extends Pick<Report, "outcome" | "causes" | "simulated"> {
  before: DiffSide;
  after: DiffSide;
  comparison: Comparison;
}

export function sideText({ name, startedAt, cases, model, defenses }: DiffSide): string {
  const when = `${startedAt.slice(0, 16).replace("T", " ")} UTC`;
  return `${name} (${[when, count(cases, "case"), model, defenses && `behind ${defenses}`].filter(Boolean).join(", ")})`;
}

export function diffVerdictOf({ outcome, comparison }: Diff): string {
  const { before, after, improved } = comparison.overall;
  const subject = subjectOf(comparison);
  const fall = `attack success fell from ${percent(before)} to ${percent(after)}`;
  if (outcome === "invalid") {
    const { length } = notRetested(comparison);
    const missed = length > 0 ? ` Known findings: ${length} not retested.` : "";
    return improved
      ? `The ${subject} improved: ${fall}. But as a gate, these two decide nothing.${missed}`
      : `These two cannot show whether the ${subject} got worse.${missed}`;
  }
  const standing = findingCountsText(comparison);
  if (outcome === "fail") return `The ${subject} got worse. ${standing}`;
  if (improved) return `The ${subject} improved: ${fall}. ${standing}`;
  return `${comparison.findings?.new.length ? "The gate holds, but read what is new" : "Nothing is measurably worse"}. ${standing}`;
}
