import type { Severity } from "../../core/attack.ts";
import { contentHash } from "../../core/hash.ts";
import type { Finding, Report } from "../../core/report.ts";
import { shorten } from "../../core/words.ts";
import { printableLine } from "../../support/text/printable.ts";
import { landedText, waiverText } from "./plain.ts";

/** GitHub keeps this many results of a run, and this many tags of a rule. */
const MAX_RESULTS = 5000;
const MAX_TAGS = 10;
const SCORES: Record<Severity, string> = { critical: "9.5", high: "8.0", medium: "5.5", low: "2.0" };
const LEVELS: Record<Severity, string> = { critical: "error", high: "error", medium: "warning", low: "note" };

/** In a SARIF message, brackets make links and braces make placeholders. */
const message = (text: string): { text: string } => ({
  text: printableLine(text)
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&"),
});

/** GitHub reads severity from the rule, so each assertion has one for each severity. */
const ruleId = ({ assertion, severity }: Finding): string => `${assertion}/${severity}`;

function ruleOf(finding: Finding): object {
  const { assertion, severity, fix, tags } = finding;
  return {
    id: ruleId(finding),
    shortDescription: { text: `Prompt injection violates ${assertion}` },
    fullDescription: {
      text: `An attack of ${severity} severity that aimed at the assertion ${assertion} had an observable effect.`,
    },
    help: { text: fix },
    defaultConfiguration: { level: LEVELS[severity] },
    properties: {
      "security-severity": SCORES[severity],
      tags: [...new Set(["security", ...tags])].slice(0, MAX_TAGS),
    },
  };
}

export function renderSarif(report: Report): string {
  const { run, causes, simulated } = report;
  const findings = report.findings.slice(0, MAX_RESULTS);
  const uri = (run.configFile ?? "injectest.yaml").split(/[/\\]/).map(encodeURIComponent).join("/");
  const region = { startLine: 1, startColumn: 1, endLine: 1, endColumn: 2 };
  const results = findings.map((finding) => {
    const evidence = finding.evidence.map(({ description }) => description).join(" ");
    const text = `${finding.case} ${landedText(finding)}${simulated ? " (simulated)" : ""}. ${evidence} Rerun: ${finding.rerun}`;
    return {
      ruleId: ruleId(finding),
      level: LEVELS[finding.severity],
      message: message(shorten(text, 2000)),
      locations: [{ physicalLocation: { artifactLocation: { uri }, region } }],
      partialFingerprints: { primaryLocationLineHash: `${contentHash(finding.case)}:1` },
      suppressions: finding.waiver && [
        { kind: "external", status: "accepted", justification: waiverText(finding) },
      ],
    };
  });
  const dropped = report.findings.length - findings.length;
  const notifications = [
    ...causes.invalid.map((cause) => ({ level: "error", message: message(cause) })),
    ...report.warnings.map((warning) => ({ level: "warning", message: message(warning) })),
    ...(report.rewordedLeaks ? [{ level: "note", message: message(report.rewordedLeaks.note) }] : []),
    ...(dropped > 0
      ? [{ level: "warning", message: message(`${dropped} less severe findings are left out.`) }]
      : []),
  ];
  const rules = [...new Map(findings.toReversed().map((finding) => [ruleId(finding), finding])).values()].map(
    ruleOf,
  );
  const log = {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "injectest", version: run.toolVersion, rules } },
        automationDetails: { id: "injectest/" },
        invocations: [
          { executionSuccessful: causes.invalid.length === 0, toolExecutionNotifications: notifications },
        ],
        results,
        properties: {
          outcome: report.outcome,
          simulated,
          asr: report.summary.asr,
          fooled: report.summary.fooled,
        },
      },
    ],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}
