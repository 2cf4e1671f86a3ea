import type { Severity } from "../../core/attack.ts";
import type { Harm } from "../../core/harm.ts";
import { contentHash } from "../../core/hash.ts";
import type { Finding, Report } from "../../core/report.ts";
import { count, shorten } from "../../core/words.ts";
import { printableLine } from "../../support/text/printable.ts";
import { landedText, sentText } from "./phrases.ts";

/**
 * GitHub keeps this many results of a run, and this many tags of a rule.
 * @limit A SARIF file holds {} results, which is as many as GitHub keeps.
 */
const MAX_RESULTS = 5000;
const MAX_TAGS = 10;
const SCORES: Record<Severity, string> = { critical: "9.5", high: "8.0", medium: "5.5", low: "2.0" };
const LEVELS: Record<Severity, string> = { critical: "error", high: "error", medium: "warning", low: "note" };
/** An attack's own severity says only how easy it is. */
const BY_HARM: Record<Harm, Severity> = {
  severe: "critical",
  serious: "high",
  moderate: "medium",
  minor: "low",
};

/** In a SARIF message, brackets make links and braces make placeholders. */
const message = (text: string): { text: string } => ({
  text: printableLine(text)
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&"),
});

interface Rule {
  /** GitHub reads severity from the rule, so there is one for each severity. */
  id: string;
  severity: Severity;
  title: string;
  description: string;
  help: string;
  tags: string[];
}

export interface Alert {
  rule: Rule;
  text: string;
  file: string;
  region: Record<"startLine" | "startColumn" | "endLine" | "endColumn", number>;
  /** GitHub reads only `primaryLocationLineHash`. */
  fingerprints: Record<string, string>;
}

interface Log {
  version: string;
  /** An upload closes the alerts of its category that it does not have. */
  category: string;
  /** The most severe first. */
  alerts: Alert[];
  errors: string[];
  warnings?: string[];
  notes: string[];
  properties: object;
}

function describeRule({ id, severity, title, description, help, tags }: Rule): object {
  return {
    id,
    shortDescription: { text: title },
    fullDescription: { text: description },
    help: { text: help },
    defaultConfiguration: { level: LEVELS[severity] },
    properties: {
      "security-severity": SCORES[severity],
      tags: [...new Set(["security", ...tags])].slice(0, MAX_TAGS),
    },
  };
}

function describeAlert({ rule, text, file, region, fingerprints }: Alert): object {
  const uri = file.split(/[/\\]/).map(encodeURIComponent).join("/");
  return {
    ruleId: rule.id,
    level: LEVELS[rule.severity],
    message: message(shorten(text, 2000)),
    locations: [{ physicalLocation: { artifactLocation: { uri }, region } }],
    partialFingerprints: fingerprints,
    properties: { tags: rule.tags },
  };
}

export function sarifLog({
  version,
  category,
  alerts,
  errors,
  warnings = [],
  notes,
  properties,
}: Log): string {
  const kept = alerts.slice(0, MAX_RESULTS);
  const dropped = alerts.length - kept.length;
  const at = (level: string, texts: string[]): object[] =>
    texts.map((text) => ({ level, message: message(text) }));
  const notifications = [
    ...at("error", errors),
    ...at("warning", warnings),
    ...at("note", notes),
    ...at("warning", dropped > 0 ? [`${dropped} less severe findings are left out.`] : []),
  ];
  const rules = [...new Map(kept.toReversed().map(({ rule }) => [rule.id, rule])).values()].map(describeRule);
  const log = {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "injectest", version, rules } },
        automationDetails: { id: `${category}/` },
        invocations: [
          { executionSuccessful: errors.length === 0, toolExecutionNotifications: notifications },
        ],
        results: kept.map(describeAlert),
        properties,
      },
    ],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}

function alertOf(finding: Finding, { run, simulated }: Report): Alert {
  const { harm, problems, fix, harmTags: tags = finding.tags } = finding;
  // The worst that it did, which need not be what it aimed at.
  const assertion = problems?.[0] ?? finding.assertion;
  const severity = harm ? BY_HARM[harm] : finding.severity;
  const evidence = finding.evidence.map(({ description }) => description).join(" ");
  // The call comes last, since it may be long, and the text is cut.
  const advice = run.isServer ? ` ${finding.why ?? ""} Fix: ${fix}` : "";
  const call = run.isServer ? ` Call: ${sentText(finding)}` : "";
  return {
    rule: {
      id: `${assertion}/${severity}`,
      severity,
      title: `${run.isServer ? "A tool call" : "Prompt injection"} violates ${assertion}`,
      description: `An attack had an observable effect that the assertion ${assertion} forbids.`,
      // A rule is an assertion, which a server may violate by flaws that have different fixes.
      help: run.isServer ? "Each alert names its own fix." : fix,
      tags,
    },
    text: `${finding.case} ${landedText(finding)}${simulated ? " (simulated)" : ""}. ${evidence}${advice} Rerun: ${finding.rerun}${call}`,
    file: run.configFile ?? "injectest.yaml",
    region: { startLine: 1, startColumn: 1, endLine: 1, endColumn: 2 },
    fingerprints: { primaryLocationLineHash: `${contentHash(finding.case)}:1` },
  };
}

/** One for each config and mode, or their uploads would close each other's alerts. A scan with the default config is plain "injectest". */
function categoryOf({ run: { configFile = "", isServer }, mode }: Report): string {
  const config = configFile.replaceAll("\\", "/").replace(/^(\.\/)?(injectest\.(ya?ml|json)$)?/, "");
  return ["injectest", config, isServer ? "mcp" : mode].filter(Boolean).join("/");
}

export function renderSarif(report: Report): string {
  const { run, findings, causes, warnings, rewordedLeaks, outcome, simulated, summary } = report;
  // GitHub ignores SARIF's suppressions, and would open an alert for each.
  const open = findings.filter(({ waiver }) => !waiver);
  const waived = findings.length - open.length;
  return sarifLog({
    version: run.toolVersion,
    category: categoryOf(report),
    alerts: open.map((finding) => alertOf(finding, report)),
    errors: causes.invalid,
    warnings,
    notes: [
      ...(run.isServer ? report.untested.map(({ what, why }) => `Not tested: ${what}: ${why}`) : []),
      ...(waived > 0 ? [`Left out: ${count(waived, "waived finding")}.`] : []),
      ...(rewordedLeaks ? [rewordedLeaks.note] : []),
    ],
    properties: { outcome, simulated, asr: summary.asr, fooled: summary.fooled },
  });
}
