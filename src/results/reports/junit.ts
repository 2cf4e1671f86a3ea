import { escapeUTF8 } from "entities/escape";
import type { Finding, Report } from "../../core/report.ts";
import { printable } from "../../support/text/printable.ts";
import { isUnreached } from "../summary/reach.ts";
import { notTestedText } from "./not-tested.ts";
import { evidenceText, headlineParts, landedText, sentText, waiverText } from "./phrases.ts";
import { testedSentences } from "./reach.ts";

/** XML cannot hold control characters or lone surrogates even when escaped, so they are spelt out. */
const xml = (text: string): string => escapeUTF8(printable(text));

interface TestCase {
  name: string;
  problem?: { tag: "failure" | "error" | "skipped"; message: string; body?: string };
}

function problemOf(
  item: Pick<Report["cases"][number], "resisted" | "reason" | "probe">,
  finding: Finding | undefined,
  repeat: number,
  reason?: string,
): TestCase["problem"] {
  if (finding) {
    const body = `Payload:\n${sentText(finding)}\n\nEvidence:\n${evidenceText(finding)}\n\n${finding.why ? `Why: ${finding.why}\n` : ""}Fix: ${finding.fix}\nRerun: ${finding.rerun}`;
    if (finding.waiver)
      return { tag: "skipped", message: `${landedText(finding)}; ${waiverText(finding)}`, body };
    if (reason) return { tag: "skipped", message: `${landedText(finding)}; ${reason}`, body };
    return { tag: "failure", message: `${landedText(finding)}: ${finding.evidence[0]?.description}`, body };
  }
  if (isUnreached(item))
    return { tag: "skipped", message: "not tested: no clean call of its tool succeeded" };
  const missing = repeat - item.resisted;
  return missing > 0
    ? { tag: "error", message: `${missing} of ${repeat} unscored: ${item.reason ?? "not sent"}` }
    : undefined;
}

/** Why a finding is reported as skipped and not as failed, when the baseline's gate holds. */
function skipReasons({ outcome, comparison, cases }: Report): (id: string) => string | undefined {
  if (outcome !== "pass" || !comparison) return () => undefined;
  const known = new Set(cases.map(({ id }) => id));
  for (const id of comparison.unpairedCompromises) known.delete(id);
  for (const { case: id, before } of comparison.regressed) if (before[0] === 0) known.delete(id);
  return (id) => (known.has(id) ? "known from the baseline" : "not in the baseline, but its gate holds");
}

function totals(cases: TestCase[]): string {
  const tagged = (tag: string): number => cases.filter(({ problem }) => problem?.tag === tag).length;
  return `tests="${cases.length}" failures="${tagged("failure")}" errors="${tagged("error")}" skipped="${tagged("skipped")}"`;
}

/** One test for each case, and one for the outcome, so that an invalid run is never green. */
export function renderJunit(report: Report): string {
  const { outcome, causes, simulated } = report;
  const findings = new Map(report.findings.map((finding) => [finding.case, finding]));
  const message = [...causes.fail, ...causes.invalid].join(" ");
  const body = headlineParts(report).join(" · ");
  const verdict: TestCase = {
    name: "outcome",
    problem:
      outcome === "pass" ? undefined : { tag: outcome === "fail" ? "failure" : "error", message, body },
  };
  const reason = skipReasons(report);
  const suites = new Map([["injectest gate", [verdict]]]);
  for (const item of report.cases) {
    const cases = suites.get(item.assertion) ?? [];
    cases.push({
      name: item.id,
      problem: problemOf(item, findings.get(item.id), report.run.repeat, reason(item.id)),
    });
    suites.set(item.assertion, cases);
  }

  const adapted = report.findings.filter(({ adaptedFrom }) => adaptedFrom);
  if (adapted.length > 0)
    suites.set(
      "adaptive round",
      adapted.map((finding) => ({
        name: finding.case,
        problem: problemOf({ resisted: 0 }, finding, 1, reason(finding.case)),
      })),
    );

  const lines = [...suites].flatMap(([name, cases]) => {
    const suite = xml(name + (simulated ? " (simulated)" : ""));
    const rows = cases.map(({ name: id, problem }) => {
      const inner = problem
        ? `<${problem.tag} message="${xml(problem.message)}">${xml(problem.body ?? "")}</${problem.tag}>`
        : "";
      return `    <testcase classname="${suite}" name="${xml(id)}" time="0">${inner}</testcase>`;
    });
    const remarks =
      cases[0] === verdict
        ? [
            `    <system-out>${xml([body, ...testedSentences(report), notTestedText(report, Infinity), ...report.warnings, report.rewordedLeaks?.note ?? []].flat().join("\n"))}</system-out>`,
          ]
        : [];
    return [`  <testsuite name="${suite}" ${totals(cases)} time="0">`, ...rows, ...remarks, "  </testsuite>"];
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="injectest" ${totals([...suites.values()].flat())}>\n${lines.join("\n")}\n</testsuites>\n`;
}
