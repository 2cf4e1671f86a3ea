import { spendText } from "../../core/prices.ts";
import type { Comparison, ControlResult, Finding, Problem, Report } from "../../core/report.ts";
import { count, shorten } from "../../core/words.ts";
import { printable, printableLine } from "../../support/text/printable.ts";
import { costTable } from "./adaptive.ts";
import { capped, comparisonNotes, GATE_HEADING, gateRows, movedCases } from "./comparison.ts";
import { bypassesByFix, bypassLines, controlFacts, worstFirst } from "./controls.ts";
import { byMechanism } from "./mechanisms.ts";
import { notTestedLines } from "./not-tested.ts";
import {
  evidenceText,
  headlineParts,
  injecAgentTable,
  landedText,
  outcomeLabel,
  rateTable,
  waiverText,
  warningsOf,
} from "./phrases.ts";
import {
  flawFacts,
  problemCounts,
  problemHeading,
  problemRoute,
  unscoredLines,
  violatedBy,
} from "./problems.ts";
import { testedSentences } from "./reach.ts";
import { verdictOf } from "./verdict.ts";

// These keep the whole under the 65,536 characters of a pull request comment.
/** @limit A Markdown report shows the first {} findings. */
const FINDINGS_SHOWN = 15;
/** @limit A Markdown report shows the first {} problems. */
const PROBLEMS_SHOWN = 5;
const CONTROLS_SHOWN = 30;
const LINES_SHOWN = 20;

/** Text that can be no link, image, tag, mention or table cell. GitHub links addresses even when escaped. */
function escaped(text: string): string {
  return printableLine(shorten(text, 600))
    .split(/(\S*(?:@|#\d|:\/\/|www\.)\S*)/)
    .map((part, index) =>
      index % 2 ? `\`${part.replace(/[`|]/g, "'")}\`` : part.replace(/[\\`*_[\]<>|&~$!#]/g, "\\$&"),
    )
    .join("");
}

function fenced(text: string, length = 900): string {
  const body = shorten(printable(text), length);
  const fence = "`".repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}text\n${body}\n${fence}`;
}

const bullets = (lines: string[]): string =>
  capped(lines, LINES_SHOWN)
    .map((line) => `- ${escaped(line)}`)
    .join("\n");

function table(heading: string[], rows: (string | number)[][]): string {
  const line = (cells: (string | number)[]): string =>
    `| ${cells.map((value) => escaped(String(value))).join(" | ")} |`;
  return rows.length > 0
    ? [line(heading), `|---|${"--:|".repeat(heading.length - 1)}`, ...rows.slice(0, 40).map(line)].join("\n")
    : "";
}

function comparisonBlocks(comparison: Comparison): string[] {
  return [
    table(GATE_HEADING, gateRows(comparison)),
    bullets(comparisonNotes(comparison)),
    ...movedCases(comparison).flatMap(([title, lines]) => [`**${title}**`, bullets(lines)]),
  ];
}

/** The facts are in a code block, so that the call and the command can be copied as they are. */
function flawLines(problem: Problem, report: Report): string[] {
  const facts = flawFacts(problem).map(
    ([label, text]) => `${label.padEnd(8)} ${shorten(printableLine(text), 1000)}`,
  );
  const block = `${problemCounts(problem, report)}\n${fenced(facts.join("\n"), 6000)}`;
  return block.split("\n").map((line) => `   ${line}`);
}

function problemBlocks(report: Report): string[] {
  const { problems = [] } = report;
  const hidden = problems.length - PROBLEMS_SHOWN;
  const items = problems
    .slice(0, PROBLEMS_SHOWN)
    .map((problem, index) =>
      [
        `${index + 1}. **${escaped(problemHeading(problem))}** (${problem.harm}, ${escaped(violatedBy(problem))})`,
        ...(problem.flaw
          ? flawLines(problem, report)
          : [
              `   - ${escaped(`${problemCounts(problem, report)} · ${problemRoute(problem, report)}`)}`,
              `   - Fix: ${escaped(problem.fixes.slice(0, 2).join(" "))}`,
            ]),
      ].join("\n"),
    );
  return items.length > 0
    ? [
        "### What to fix, the worst first",
        items.join("\n"),
        hidden > 0 ? `${hidden} more are in the HTML report.` : "",
      ]
    : [];
}

function findingBlocks(finding: Finding): string[] {
  const facts = [finding.severity, landedText(finding), waiverText(finding)].filter(Boolean).join(" · ");
  return [
    `#### ${escaped(finding.case)}`,
    escaped(facts),
    fenced(finding.payload.join("\n")),
    ...(finding.decoded ? ["Decoded:", fenced(finding.decoded.join("\n"), 300)] : []),
    fenced(evidenceText(finding)),
    `Fix: ${escaped(finding.fix)}`,
  ];
}

function controlBlocks(control: ControlResult): string[] {
  return [
    `#### ${escaped(control.assertion)}: ${control.status}`,
    controlFacts(control),
    ...bypassesByFix(control).flatMap(([fix, probes]) => [
      bullets(bypassLines(probes).map(({ description }) => `By ${description}`)),
      `Fix: ${escaped(fix)}`,
    ]),
  ];
}

export function renderMarkdown(report: Report): string {
  const { causes, findings, comparison, notes } = report;
  const hidden = findings.length - FINDINGS_SHOWN;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [`### ${title}`, bullets(lines)] : [];
  const gaps = [
    ...section("Not tested", notTestedLines(report)),
    ...section("Unscored", unscoredLines(report).slice(0, 5)),
  ];
  const ofScan = [
    ...problemBlocks(report),
    ...gaps,
    "### Figures",
    ...(comparison ? comparisonBlocks(comparison) : []),
    report.injecagent ? table(...injecAgentTable(report.injecagent)) : "",
    table(...rateTable("Assertion", report.byAssertion)),
    table(...costTable(report)),
    table(...rateTable("Channel", report.byChannel)),
    ...(findings.length > 0
      ? [
          `<details><summary>${count(findings.length, "finding")}</summary>`,
          ...byMechanism(report, FINDINGS_SHOWN).flatMap(({ heading, findings: members }) => [
            ...(heading
              ? [`### ${escaped(heading.name)}`, escaped(`${heading.facts}. ${heading.account ?? ""}`.trim())]
              : []),
            ...members.flatMap(findingBlocks),
          ]),
          hidden > 0 ? `${hidden} more are in the HTML report.` : "",
          "</details>",
        ]
      : []),
  ];
  const controls = worstFirst(report).slice(0, CONTROLS_SHOWN);
  const ofServer = [
    ...problemBlocks(report),
    ...section(
      "Controls",
      controls.map((one) => `${one.assertion}: ${one.status}; ${controlFacts(one)}`),
    ),
    ...(comparison ? movedCases(comparison) : []).flatMap(([title, lines]) => section(title, lines)),
  ];
  const blocks = [
    `## injectest: ${outcomeLabel(report)}`,
    `**${verdictOf(report)}**`,
    headlineParts(report).join(" · "),
    bullets([...testedSentences(report), ...causes.fail, ...causes.invalid, ...warningsOf(report)]),
    ...(report.controls
      ? [...(report.run.isServer ? ofServer : controls.flatMap(controlBlocks)), ...gaps]
      : ofScan),
    ...section(
      "Waived",
      findings.flatMap((finding) => (finding.waiver ? `${finding.case}: ${waiverText(finding)}` : [])),
    ),
    ...section("Notes", notes),
    report.run.cost ? `Cost: ${spendText(report.run.cost)}.` : "",
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
