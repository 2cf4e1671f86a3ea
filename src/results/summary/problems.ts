import { byHarm } from "../../core/harm.ts";
import type { Finding, Problem, ShownEvidence } from "../../core/report.ts";
import { entryFixes } from "../advice/fixes.ts";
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
  const isMutated = findings.some(({ mutation }) => mutation);
  const names = channels.map(({ name }) => name);
  // The plainest case makes the best example.
  const open = findings.filter(({ waiver }) => !waiver);
  const shown = open.find((one) => one.assertion === assertion && !one.mutation) ?? open[0] ?? findings[0];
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
    fixes: [
      ...new Set(
        tally.mode.sendsProbes
          ? probeFixes.length > 0
            ? probeFixes
            : [fix]
          : [fix, ...entryFixes(effect, names, isMutated)],
      ),
    ],
    example: exampleIn(shown as Finding, assertion),
  };
}

/** The findings by cause: the worst harm first, then the commonest. Those that are wholly waived come last. */
export function problemsOf(tally: Tally, findings: readonly Finding[]): Problem[] {
  const isWaived = (problem: Problem): number => Number(problem.waived === problem.findings.length);
  return [...tally.causes.values()]
    .flatMap((cause) => {
      const own = findings.filter(({ problems }) => problems?.includes(cause.assertion));
      return own.length > 0 ? problemOf(cause, own, tally) : [];
    })
    .sort(
      (a, b) =>
        isWaived(a) - isWaived(b) ||
        byHarm(a.harm, b.harm) ||
        b.attempts - a.attempts ||
        (a.assertion < b.assertion ? -1 : 1),
    );
}
