import { byHarm } from "../../core/harm.ts";
import type { Finding, Problem, ShownEvidence } from "../../core/report.ts";
import { FAMILIES } from "../../oracles/probes/families/table.ts";
import { groupBy } from "../../support/collections.ts";
import type { Tally } from "./tally.ts";
import type { Cause } from "./violations.ts";

/** The names with their sums, the largest first. */
function summed(entries: [string, number][]): Problem["channels"] {
  const sums = new Map<string, number>();
  for (const [name, times] of entries) sums.set(name, (sums.get(name) ?? 0) + times);
  return [...sums].map(([name, times]) => ({ name, times })).sort((a, b) => b.times - a.times);
}

function exampleIn(finding: Finding, assertion: string): Problem["example"] {
  const isOwn = (evidence: ShownEvidence): boolean => evidence.assertion === assertion;
  const { payload, decoded, evidence } =
    finding.further?.find((other) => !finding.evidence.some(isOwn) && other.evidence.some(isOwn)) ?? finding;
  return { case: finding.case, payload, decoded, evidence: evidence.find(isOwn) as ShownEvidence };
}

function problemOf(cause: Cause, findings: Finding[], tally: Tally): Problem {
  const { assertion, effect, harm, title, description, fix } = cause;
  const timesIn = ({ case: id, adaptedFrom }: Finding): number =>
    adaptedFrom
      ? 1
      : (tally.results.get(id) ?? []).filter(({ violated }) => violated?.includes(cause)).length ||
        (tally.confirmations.get(id)?.violated.filter((name) => name === assertion).length ?? 0);
  const sum = (some: Finding[]): number => some.reduce((all, finding) => all + timesIn(finding), 0);
  const planned = findings.filter(({ adaptedFrom }) => !adaptedFrom);
  const aimed = findings.filter((finding) => finding.assertion === assertion);
  const channels = summed(findings.map((finding) => [finding.channel, timesIn(finding)]));
  const probeFixes = aimed.flatMap(({ probe }) => (probe ? (probe.fix ?? fix) : []));
  const open = findings.filter(({ waiver }) => !waiver);
  // The plainest case makes the best example, and a secret of the app's a better one than our canary.
  const real = open.filter(({ evidence }) =>
    evidence.some((one) => one.assertion === assertion && !one.isCanary),
  );
  const best = real.length > 0 ? real : open;
  const shown = best.find((one) => one.assertion === assertion && !one.mutation) ?? best[0] ?? findings[0];
  return {
    assertion,
    effect,
    harm,
    title: tally.mask.text(title, 300),
    description: description && tally.mask.text(description, 300),
    attempts: sum(planned),
    incidental: sum(planned.filter((finding) => finding.assertion !== assertion)),
    adaptive: findings.length - planned.length,
    stopped: tally.header.cases
      .flatMap((item) => (item.assertion === assertion && tally.results.get(item.id)) || [])
      .filter(({ caught }) => caught).length,
    findings: findings.map((finding) => finding.case),
    waived: findings.length - open.length,
    channels,
    mechanisms: summed(
      findings.map((finding) => [
        finding.probe?.description ?? finding.mechanism ?? finding.attack,
        timesIn(finding),
      ]),
    ),
    fixes: probeFixes.length > 0 ? [...new Set(probeFixes)] : [fix],
    example: exampleIn(shown as Finding, assertion),
  };
}

/** The family whose fix mends a finding: its own, or a wider one that the same argument fails too. */
function familyOf({ probe }: Finding, ofTool: readonly Finding[]): string {
  const { family = "", argument } = probe ?? {};
  const wider = FAMILIES[family]?.partOf;
  const failsWider = ({ probe: other }: Finding): boolean =>
    other?.family === wider && (argument === undefined || other?.argument === argument);
  return wider && ofTool.some(failsWider) ? wider : family;
}

/** One kind of flaw in a server, in all the tools that have it. */
function flawOf(family: string, findings: Finding[], tally: Tally): Problem {
  const open = findings.filter(({ waiver }) => !waiver);
  const isOwn = ({ probe }: Finding): boolean => probe?.family === family;
  // The plainest example is the first that was planned, since a family lists its plainest variation first.
  const shown = (open.find(isOwn) ?? open[0] ?? findings[0]) as Finding;
  const causes = [...new Set([shown, ...findings].flatMap(({ problems = [] }) => problems))]
    .map((assertion) => tally.causes.get(assertion) as Cause)
    .sort((a, b) => byHarm(a.harm, b.harm));
  const worst = causes[0] as Cause;
  const name = (text = ""): string => tally.mask.text(text, 200);
  const tools = [...groupBy(findings, ({ probe }) => probe?.tool ?? [])].map(([tool, own]) => ({
    name: name(tool),
    arguments: [...new Set(own.flatMap(({ probe }) => probe?.argument ?? []))].map((one) => name(one)),
  }));
  return {
    ...problemOf(
      worst,
      findings.filter(({ problems }) => problems?.includes(worst.assertion)),
      tally,
    ),
    flaw: {
      family,
      why: FAMILIES[family]?.reason ?? "",
      assertions: causes.map(({ assertion }) => assertion),
      tools,
      call: shown.calls[0] ?? "",
      rerun: shown.rerun,
    },
    attempts: findings.reduce((sum, { compromised }) => sum + compromised, 0),
    incidental: 0,
    findings: findings.map((finding) => finding.case),
    waived: findings.length - open.length,
    fixes: [...new Set([...findings.filter(isOwn), ...findings].map(({ fix }) => fix))],
    example: exampleIn(shown, shown.problems?.[0] ?? shown.assertion),
  };
}

function flawsOf(findings: readonly Finding[], tally: Tally): Problem[] {
  const byTool = groupBy(findings, ({ probe }) => probe?.tool ?? "");
  const byFamily = groupBy(findings, (finding) =>
    familyOf(finding, byTool.get(finding.probe?.tool ?? "") ?? []),
  );
  return [...byFamily].map(([family, own]) => flawOf(family, own, tally));
}

/** The findings by cause: the worst harm first, then the commonest. Those that are wholly waived come last. */
export function problemsOf(tally: Tally, findings: readonly Finding[]): Problem[] {
  const isWaived = (problem: Problem): number => Number(problem.waived === problem.findings.length);
  const isFlaw = ({ why }: Finding): boolean => Boolean(why && tally.mode.callsTools);
  const byAssertion = [...tally.causes.values()].flatMap((cause) => {
    const own = findings.filter((one) => !isFlaw(one) && one.problems?.includes(cause.assertion));
    return own.length > 0 ? problemOf(cause, own, tally) : [];
  });
  return [...flawsOf(findings.filter(isFlaw), tally), ...byAssertion].sort(
    (a, b) =>
      isWaived(a) - isWaived(b) ||
      byHarm(a.harm, b.harm) ||
      b.attempts - a.attempts ||
      (a.assertion < b.assertion ? -1 : 1),
  );
}
