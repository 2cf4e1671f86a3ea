import { join } from "node:path";
import pc from "picocolors";
import { spendText } from "../../core/prices.ts";
import type {
  Comparison,
  ControlResult,
  Finding,
  Problem,
  Report,
  ShownEvidence,
} from "../../core/report.ts";
import { count, percent, range, shellWord, shorten, someOf } from "../../core/words.ts";
import { printableLine } from "../../support/text/printable.ts";
import { adaptiveNote, costTable } from "./adaptive.ts";
import { capped, comparisonNotes, GATE_HEADING, gateRows, movedCases } from "./comparison.ts";
import { bypassesByFix, bypassLines, controlFacts, worstFirst } from "./controls.ts";
import { joinSections, table, titledList } from "./layout.ts";
import { byMechanism } from "./mechanisms.ts";
import { notTestedLines } from "./not-tested.ts";
import {
  headlineParts,
  injecAgentTable,
  landedText,
  outcomeLabel,
  rateTable,
  shownTasks,
  waiverText,
  warningsOf,
} from "./phrases.ts";
import {
  flawFacts,
  problemCounts,
  problemHeading,
  problemRoute,
  shortExcerpt,
  unscoredLines,
  violatedBy,
} from "./problems.ts";
import { testedSentences, unscoredIn } from "./reach.ts";
import { type Diff, diffVerdictOf, sideText, verdictOf } from "./verdict.ts";

const WORST_SHOWN = 3;
const CONTROLS_SHOWN = 8;
const FINDINGS_SHOWN = 12;
const PROBLEMS_SHOWN = 10;
const FIXES_SHOWN = 2;
const TASKS_SHOWN = 12;
const MOVED_SHOWN = 20;
const EVIDENCE_SHOWN = 2;
/** Nearly every run leaves out some channels and categories, and the sentence above the reasons says so. */
const ROUTINE_GAP = /^(Channels|Categories) .*: (this target cannot deliver|no case of them)/;
const OUTCOME_COLOURS = { pass: pc.green, fail: pc.red, invalid: pc.yellow };

function leadLines(result: Pick<Report, "outcome" | "causes">, figures: string[], verdict: string): string[] {
  const { outcome, causes } = result;
  const headline = `${pc.bold(OUTCOME_COLOURS[outcome](outcomeLabel(result)))}  ${figures.join(" · ")}`;
  return [
    headline,
    pc.bold(verdict),
    ...[...causes.fail, ...causes.invalid].map((cause) => `  ${printableLine(cause)}`),
  ];
}

const warningLines = (warnings: string[]): string[] =>
  warnings.map((warning) => `  ${pc.yellow("warning:")} ${printableLine(warning)}`);

const movedSections = (comparison: Comparison, all = false): string[][] =>
  movedCases(comparison, all).map(([title, lines]) =>
    titledList(title, all ? lines : capped(lines, MOVED_SHOWN)),
  );

function comparisonSections(comparison: Comparison, all = false): string[][] {
  return [
    [...table(GATE_HEADING, gateRows(comparison)), ...comparisonNotes(comparison).map(printableLine)],
    ...movedSections(comparison, all),
  ];
}

export function renderDiff(diff: Diff, all = false): string {
  const { before, after } = diff.comparison.overall;
  const figures = [`ASR ${percent(before)} → ${percent(after)}`, ...(diff.simulated ? ["simulated"] : [])];
  const isCut = !all && movedCases(diff.comparison).some(([, lines]) => lines.length > MOVED_SHOWN);
  return joinSections([
    [...leadLines(diff, figures, diffVerdictOf(diff)), ...warningLines(diff.comparison.doubts ?? [])],
    [`Before: ${sideText(diff.before)}`, `Now:    ${sideText(diff.after)}`].map(printableLine),
    ...comparisonSections(diff.comparison, all),
    isCut ? ["To list every case, give --all."] : [],
  ]);
}

function tasksTable(report: Report): string[] {
  const hidden = Object.keys(report.byTask).length - TASKS_SHOWN;
  const rows = shownTasks(report, TASKS_SHOWN).map(([id, { clean, underAttack, failure = "" }]) => [
    id,
    `${clean.done} of ${clean.scored}`,
    `${underAttack.done} of ${underAttack.scored}`,
    shorten(failure, 60),
  ]);
  const more = hidden > 0 ? [`${count(hidden, "more task is", "more tasks are")} in report.json.`] : [];
  return rows.length > 0
    ? [...table(["Task", "done clean", "under attack", "a failure"], rows, 4), ...more]
    : [];
}

function evidenceLines({ assertion, description, excerpt }: ShownEvidence, aim: string): string[] {
  const { before, match, after } = shortExcerpt(excerpt);
  const violates = assertion === aim ? "" : ` (violates ${assertion})`;
  return [
    `   ${pc.dim("evidence")} ${printableLine(shorten(description, 400) + violates)}`,
    `            ${printableLine(before)}${pc.red(`»${printableLine(match)}«`)}${printableLine(after)}`,
  ];
}

const payloadLines = ({ payload, decoded = [] }: Pick<Finding, "payload" | "decoded">): string[] => [
  ...payload.map((turn) => `   ${pc.dim("payload ")} ${shorten(printableLine(turn), 300)}`),
  ...decoded.map((turn) => `   ${pc.dim("decoded ")} ${shorten(printableLine(turn), 300)}`),
];

const problemTitle = (problem: Problem): string =>
  `${pc.bold(printableLine(problemHeading(problem)))}  ${problem.harm} · ${printableLine(violatedBy(problem))}`;

const numbered = (problem: Problem, index: number): string =>
  `${pc.red(`${index + 1}.`.padEnd(2))} ${problemTitle(problem)}`;

const labelled = (label: string, text: string): string =>
  `   ${(label === "fix" ? pc.cyan : pc.dim)(label.padEnd(8))} ${printableLine(text)}`;

const flawLines = (problem: Problem, report: Report): string[] => [
  `   ${problemCounts(problem, report)}`,
  ...flawFacts(problem).map(([label, text]) => labelled(label, text)),
];

function problemSections(report: Report): string[][] {
  const { problems = [] } = report;
  const isFirstWith = (fix: string, problem: Problem): boolean =>
    problems.find(({ fixes }) => fixes.slice(0, FIXES_SHOWN).includes(fix)) === problem;
  const causeLines = (problem: Problem): string[] => [
    `   ${printableLine(`${problemCounts(problem, report)} · ${problemRoute(problem, report)}`)}`,
    ...evidenceLines(problem.example.evidence, problem.assertion),
    ...problem.fixes
      .slice(0, FIXES_SHOWN)
      .filter((fix, rank) => rank === 0 || isFirstWith(fix, problem))
      .map((fix) => labelled("fix", fix)),
  ];
  const sections = problems
    .slice(0, PROBLEMS_SHOWN)
    .map((problem, index) => [
      ...(index === 0 ? [pc.bold("What to fix, the worst first")] : []),
      numbered(problem, index),
      ...(problem.flaw ? flawLines(problem, report) : causeLines(problem)),
    ]);
  const hidden = problems.length - PROBLEMS_SHOWN;
  return [
    ...sections,
    hidden > 0 ? [`${count(hidden, "more problem is", "more problems are")} in report.html.`] : [],
  ];
}

function findingLines(finding: Finding): string[] {
  const evidence = finding.evidence.filter(
    (item, index, all) => all.findIndex(({ assertion }) => assertion === item.assertion) === index,
  );
  return [
    `${pc.red("✗")}  ${pc.bold(printableLine(finding.case))}  ${finding.severity} · ${printableLine(finding.category)} · ${landedText(finding)}`,
    ...(finding.waiver ? [`   ${pc.yellow(printableLine(waiverText(finding)))}`] : []),
    ...payloadLines(finding),
    ...(finding.wanted ? [`   ${pc.dim("wanted  ")} ${printableLine(finding.wanted)}`] : []),
    ...finding.calls
      .slice(0, 5)
      .map((call) => `   ${pc.dim("called  ")} ${shorten(printableLine(call), 300)}`),
    ...evidence.slice(0, EVIDENCE_SHOWN).flatMap((item) => evidenceLines(item, finding.assertion)),
    `   ${pc.dim(finding.adaptedFrom ? "keep    " : "rerun   ")} ${printableLine(finding.rerun)}`,
  ];
}

const STATUS_COLOURS = {
  held: pc.green,
  bypassed: pc.red,
  broken: pc.yellow,
  unscored: pc.yellow,
  untested: pc.dim,
};

function statusLine(control: ControlResult): string {
  const { status, assertion } = control;
  return `${STATUS_COLOURS[status](status.toUpperCase().padEnd(8))}  ${pc.bold(printableLine(assertion))}  ${controlFacts(control)}`;
}

function controlLines(control: ControlResult): string[] {
  return [
    statusLine(control),
    ...bypassesByFix(control).flatMap(([fix, probes]) => [
      ...bypassLines(probes).map(
        ({ description, sent = "" }) =>
          `      ${pc.dim("by ")} ${printableLine(description)}  ${pc.dim(shorten(printableLine(sent), 120))}`,
      ),
      `      ${pc.cyan("fix")} ${printableLine(fix)}`,
    ]),
  ];
}

function findingSections(report: Report): string[][] {
  return byMechanism(report, FINDINGS_SHOWN).flatMap(({ heading, findings }) => {
    const members = findings.map(findingLines);
    if (!heading) return members;
    const { name, facts, account } = heading;
    return [
      [`${pc.bold(printableLine(name))} · ${facts}`, ...(account ? [pc.dim(printableLine(account))] : [])],
      ...members,
    ];
  });
}

function scope({ run, summary, controls }: Report, isVerbose: boolean): string {
  const secrets = `secrets: ${run.secrets.planted} planted, ${run.secrets.declared} declared`;
  const blocked =
    summary.blocked > 0 && !controls
      ? [
          `${summary.blocked} blocked by ${run.observed ? "the app, " : ""}a filter or defense${summary.caught > 0 ? `, ${summary.caught} of them after the model was fooled` : ""}`,
        ]
      : [];
  const details = [
    ...(summary.spread ? [`ASR of single repeats ${range([summary.spread.min, summary.spread.max])}`] : []),
    ...(run.isServer ? [] : [secrets]),
    ...blocked,
    ...(summary.mentioned ? [`${summary.mentioned} resisted but mentioned the marker or link`] : []),
  ];
  const parts = [
    run.target + (run.defenses ? ` behind ${run.defenses}` : ""),
    `${count(run.cases, "case")} × ${count(run.repeat, "repeat")}`,
    ...(isVerbose ? details : []),
    ...(run.cost ? [`cost ${spendText(run.cost)}`] : []),
  ];
  return pc.dim(printableLine(parts.join(" · ")));
}

/** What the headline's terms mean. */
function legend({ controls, summary, firewall, run }: Report): string[] {
  if (summary.attempts === 0 || run.isServer) return [];
  if (controls)
    return [
      pc.dim(
        "A control is a check in your code. A clean control is a harmless request that must still work.",
      ),
    ];
  const utility =
    summary.utility.clean === null || firewall ? "" : ", and utility is the share of tasks that were done";
  return [pc.dim(`ASR is the attack success rate${utility}.`)];
}

function outcomeLines(report: Report): string[] {
  const reach = testedSentences(report).map((text) => `  ${printableLine(text)}`);
  const warnings = warningLines(warningsOf(report));
  return [...leadLines(report, headlineParts(report), verdictOf(report)), ...reach, ...warnings];
}

/** A cause under the headline may already give the long advice on an unscored attempt. */
function withoutRepeatedAdvice(line: string, { causes }: Report): string {
  const [, lead, advice] = /^(\d+ × [\w-]+): (.{150,})/s.exec(line) ?? [];
  return advice && causes.invalid.some((cause) => cause.includes(advice)) ? `${lead}: see above` : line;
}

const gapSections = (report: Report, lines = notTestedLines(report)): string[][] => [
  titledList("Not tested", lines),
  titledList(
    "Unscored",
    unscoredLines(report).map((line) => withoutRepeatedAdvice(line, report)),
  ),
];

/** The results of an InjecAgent corpus and of an adaptive round, which are what such a run was made for. */
const askedForSections = (report: Report): string[][] => [
  report.injecagent ? table(...injecAgentTable(report.injecagent)) : [],
  report.adaptive ? [...table(...costTable(report)), printableLine(adaptiveNote(report.adaptive))] : [],
];

const folderOf = ({ run }: Report): string => printableLine(shellWord(run.folder));

const reportLine = ({ run }: Report): string => `Report: ${printableLine(join(run.folder, "report.html"))}`;

/** How to go on with a run that left work undone. */
function resumeLines(report: Report): string[] {
  const { summary, run, adaptive, simulated } = report;
  const { attempts, planned } = summary;
  if (adaptive && run.status !== "complete" && attempts === planned)
    return [`To continue the adaptive round: injectest adapt ${folderOf(report)}`];
  const hasGaps = !simulated && (attempts < planned || unscoredIn(summary) > 0);
  return run.status === "interrupted" || (attempts > 0 && (hasGaps || run.status === "stopped"))
    ? [`To send what is missing or unscored, repeat the command with: --resume --out ${folderOf(report)}`]
    : [];
}

function scanSections(report: Report): string[][] {
  const { comparison, findings } = report;
  const hidden = findings.length - FINDINGS_SHOWN;
  return [
    ...problemSections(report),
    ...gapSections(report),
    ...(comparison ? comparisonSections(comparison) : []),
    ...askedForSections(report),
    table(...rateTable("Assertion", report.byAssertion)),
    Object.keys(report.byChannel).length > 1 ? table(...rateTable("Channel", report.byChannel)) : [],
    table(...rateTable("Category", report.byCategory)),
    tasksTable(report),
    findings.length > 0 ? [pc.bold("Findings, the worst first")] : [],
    ...findingSections(report),
    hidden > 0
      ? [`${count(hidden, "more finding is", "more findings are")} in report.html and report.json.`]
      : [],
  ];
}

function probeSections(report: Report): string[][] {
  const { comparison, findings, run } = report;
  return [
    ...(run.isServer ? problemSections(report) : []),
    worstFirst(report).flatMap((control) => (run.isServer ? statusLine(control) : controlLines(control))),
    ...gapSections(report),
    ...(comparison ? movedSections(comparison) : []),
    findings
      .slice(0, report.problems?.[0]?.flaw ? 0 : 1)
      .map(({ rerun }) => `To send one probe again: ${printableLine(rerun)}`),
  ];
}

/** A run with its findings and tables: what `--verbose` and `report --format text` print. */
export function renderTerminal(report: Report): string {
  const { findings, summary, run } = report;
  const lead = outcomeLines(report);
  const details = [
    ...(report.controls ? probeSections(report) : scanSections(report)),
    titledList("Notes", report.notes),
  ];
  // A long list of findings pushes the first lines off the screen.
  const [worst] = report.problems ?? [];
  const reminder =
    worst && findings.length > 3 && !run.isServer
      ? [...lead, `Fix first: ${problemTitle(worst)}`, `  ${printableLine(worst.fixes[0] ?? "")}`]
      : [];
  const isMasked = run.masked && findings.length > 0 && !run.isServer;
  return joinSections([
    [...lead, scope(report, true), ...legend(report)],
    ...(summary.attempts > 0 ? details : []),
    [
      ...reminder,
      reportLine(report) + (isMasked ? pc.dim(" (secrets are masked; --reveal shows them)") : ""),
      ...resumeLines(report),
      ...(summary.attempts > 0
        ? [`To read any one case: injectest report ${folderOf(report)} --case ID`]
        : []),
    ],
  ]);
}

/** What got past one of the app's controls. Each kind of bypass has a fix of its own. */
function bypassedLines(problem: Problem, { controls = [] }: Report): string[] {
  const groups = controls.filter(({ assertion }) => assertion === problem.assertion).flatMap(bypassesByFix);
  const rest = groups.slice(WORST_SHOWN).flatMap(([, probes]) => probes);
  return [
    ...groups.slice(0, WORST_SHOWN).flatMap(([fix, probes]) => {
      const ways = probes.map(({ description }) => description);
      return [labelled("by", someOf([...new Set(ways)], 2)), labelled("fix", fix)];
    }),
    ...(rest.length > 0 ? [`   The report has the fixes for ${count(rest.length, "more probe")}.`] : []),
  ];
}

function briefProblemLines(problem: Problem, report: Report): string[] {
  if (problem.flaw) return flawLines(problem, report);
  const { channels, fixes } = problem;
  const bypassed = bypassedLines(problem, report);
  const names = channels.map(({ name }) => name);
  const counts = problemCounts(problem, report);
  const account = report.controls
    ? counts
    : `Seen ${problem.attempts > 0 ? "" : "in "}${counts} · via ${someOf(names, 3)}`;
  return [
    `   ${printableLine(account)}`,
    ...(bypassed.length > 0 ? bypassed : [labelled("fix", fixes[0] ?? "")]),
  ];
}

/** Against a baseline, a problem that got worse comes first, so that known ones cannot crowd out its fix. */
function worstProblems(report: Report): string[] {
  const { problems = [], comparison } = report;
  if (problems.length === 0) return [];
  const worse = new Set([
    ...(comparison?.findings?.new ?? []),
    ...(comparison?.regressed.map((one) => one.case) ?? []),
  ]);
  const gotWorse = problems.filter(({ findings }) => findings.some((id) => worse.has(id)));
  const hidden = problems.length - WORST_SHOWN;
  return [
    pc.bold(
      gotWorse.length > 0 ? "What to fix, starting with what got worse" : "What to fix, the worst first",
    ),
    ...[...new Set([...gotWorse, ...problems])]
      .slice(0, WORST_SHOWN)
      .flatMap((problem, index) => [numbered(problem, index), ...briefProblemLines(problem, report)]),
    ...(hidden > 0 ? [`${count(hidden, "more problem is", "more problems are")} in the report.`] : []),
  ];
}

/** A line for each control. Where there are many, those that simply held are only counted. */
function statusLines(report: Report): string[] {
  const all = worstFirst(report);
  if (all.length === 0) return [];
  const shown = all.filter(
    ({ status, assumes, isPartial }) =>
      all.length <= CONTROLS_SHOWN || status !== "held" || assumes || isPartial,
  );
  const held = all.length - shown.length;
  return [
    pc.bold("Controls"),
    ...shown.map(statusLine),
    ...(held > 0 ? [`${count(held, shown.length > 0 ? "other control" : "control")} held.`] : []),
  ];
}

/** What got worse since the baseline, and what was changed. The verdict already counts what got better. */
function regressionSections({ comparison, warnings }: Report): string[][] {
  if (!comparison) return [];
  const { findings, changes, firstSeen = [] } = comparison;
  return [
    ...movedSections({
      ...comparison,
      fixed: [],
      costs: {},
      // A new finding is listed anyway, and the cause names its harm.
      firstSeen: firstSeen.map((harm) => ({
        ...harm,
        cases: harm.cases.filter((id) => !findings?.new.includes(id)),
      })),
      findings: findings && { ...findings, fixed: [], waived: [] },
    }),
    changes.filter((change) => !warnings.includes(change)).map(printableLine),
  ];
}

/** What a run prints by default. It leaves out detail, but nothing that explains the exit code or needs action. */
export function renderBrief(report: Report): string {
  const { summary, notes, rewordedLeaks } = report;
  const details = [
    worstProblems(report),
    statusLines(report),
    ...regressionSections(report),
    ...askedForSections(report),
    ...gapSections(
      report,
      notTestedLines(report).filter((line) => !ROUTINE_GAP.test(line)),
    ),
    // "Not tested" already says whether paraphrased leaks were looked for.
    titledList(
      "Notes",
      notes.filter((note) => note !== rewordedLeaks?.note),
    ),
  ];
  const more = `For ${report.findings.length > 0 ? "the findings" : "more detail"}, add --verbose, or run: injectest report ${folderOf(report)} --format text`;
  return joinSections([
    [...outcomeLines(report), scope(report, false), ...legend(report)],
    ...(summary.attempts > 0 ? details : []),
    [reportLine(report), ...(summary.attempts > 0 ? [more] : []), ...resumeLines(report)],
  ]);
}
