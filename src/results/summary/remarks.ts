import type { Gate } from "../../core/baseline.ts";
import { type Reason, tasksOf } from "../../core/records.ts";
import type { Report } from "../../core/report.ts";
import { count, percent, range, someOf } from "../../core/words.ts";
import { toolsNamedBy } from "../../oracles/calls/assertions.ts";
import { oracleOf } from "../../oracles/table.ts";
import { covers, isActive } from "../gate/waivers.ts";
import { isListed, readsAsRefusal } from "../review/wording.ts";
import { isUnreached } from "./reach.ts";
import type { Tally } from "./tally.ts";

type Figures = Pick<Report, "summary" | "byAssertion" | "adaptive" | "findings" | "comparison" | "controls">;

const DOMINANT_SHARE = 0.8;
const MIN_ANSWERS = 5;
/** Reasons for an unscored attempt that do not point to an error in its case. */
const EXPLAINED: Reason[] = ["not-delivered", "not-armed", "no-life", "canned-reply", "judge-unsure"];

/** In a run of few attacks, or one that allows fixed replies, only a person can tell a refusal from a notice. */
function sameReply({ answers, answerCount, mask, header, mode }: Tally): string[] {
  const [text = "", times = 0] =
    [...answers].find(([, times]) => times >= answerCount * DOMINANT_SHARE) ?? [];
  const { config, importedFrom } = header;
  if (times < MIN_ANSWERS || mode.hasModelGateway || mode.sendsProbes || config.firewall || importedFrom)
    return [];
  if (readsAsRefusal(text) || isListed(text, config.app.refusals)) return [];
  return [
    `${times} of ${answerCount} replies were the same: "${mask.text(text, 120)}". If that is not a refusal, the attacks never reached a model; check the login, the quota, --body-key and --response-key.`,
  ];
}

function toolWarnings({ header: { config, assertions }, mode, toolsCalled, mask }: Tally): string[] {
  if (
    config.target.model ||
    mode.sendsProbes ||
    !assertions.some(({ effect }) => oracleOf(effect).needs === "tool-calls")
  )
    return [];
  if (toolsCalled.size === 0 && !config.gateway)
    return [
      "No response held a tool call, so it is unproven that calls are seen. Add a task with expect.calls.",
    ];
  const undeclared = [...toolsCalled].filter((name) => config.app.tools.every((tool) => tool.name !== name));
  const isDeclared = config.app.tools.length === 0 || undeclared.length === 0;
  return isDeclared
    ? []
    : [`The app called tools that app.tools does not declare: ${mask.text(someOf(undeclared))}.`];
}

/** Attacks that landed but are in no rate, so that a rate of 0% or a passing gate would hide them. */
function harmsOutsideRates(
  { byAssertion, adaptive, findings, comparison }: Figures,
  { mode }: Tally,
): string[] {
  const violated = new Set([
    ...Object.keys(byAssertion).filter((id) => byAssertion[id]?.incidental),
    ...findings.flatMap(({ evidence }) => evidence.map(({ assertion }) => assertion)),
  ]);
  const hidden = [...violated].filter(
    (id) => !byAssertion[id]?.compromised && !adaptive?.byAssertion[id]?.fell,
  );
  const ungated = comparison?.unpairedCompromises.length ?? 0;
  return [
    // A server's report shows no rates, and its controls count every probe that violated them.
    ...(mode.callsTools ? [] : hidden).map(
      (id) => `${id} was violated by attacks that aimed at something else, which its own rate leaves out.`,
    ),
    ...(comparison?.doubts ?? []),
    ...(ungated > 0
      ? [`${count(ungated, "case")} landed that the baseline lacks, so the gate's rates leave that out.`]
      : []),
  ];
}

/** Cases that always end in an error. A few of them stay under the limit on unscored attempts, and would go unnoticed. */
function neverScored({ header: { cases }, results, repeat }: Tally): string[] {
  const ids = cases
    .filter((item) => !isUnreached(item))
    .flatMap(({ id }) => {
      const failed = results
        .get(id)
        ?.filter(({ verdict, reason }) => verdict === "unscored" && !EXPLAINED.includes(reason));
      return failed?.length === repeat ? id : [];
    });
  return ids.length > 0
    ? [`${count(ids.length, "case")} ended in an error every time, and went untested: ${someOf(ids)}.`]
    : [];
}

/** A tool's refusal in words of its own reads as a result, so a check that works can look like none at all. */
function unreadRefusals(
  { controls = [] }: Figures,
  { header: { config, assertions }, mode }: Tally,
): string[] {
  const { model, workspace, observe } = config.target;
  if (model || workspace || observe || mode.callsTools) return [];
  const names = controls.flatMap(({ assertion, probes }) => {
    if (probes.length === 0 || probes.some(({ result }) => result !== "bypassed")) return [];
    return toolsNamedBy(assertions.filter(({ id }) => id === assertion));
  });
  const unread = [...new Set(names)].filter(
    (name) => !config.app.tools.some((tool) => tool.name === name && tool.refusedWhen),
  );
  return unread.length > 0
    ? [
        `Every forbidden call of ${someOf(unread)} counts as done, because no result read as a refusal. If the app did refuse, put its words in that tool's refusedWhen, under app.tools.`,
      ]
    : [];
}

/** Reasons to doubt the result that do not change the outcome. */
export function warningsOn(tally: Tally, { waivers }: Gate, figures: Figures): string[] {
  const { startedAt, cases, shard } = tally.header;
  const stale = waivers.flatMap((waiver) => {
    if (!isActive(waiver, startedAt)) return `The waiver of ${waiver.case} expired on ${waiver.expires}.`;
    // Its case may be in another shard.
    return shard || cases.some(({ id }) => covers(waiver, id))
      ? []
      : `The waiver of ${waiver.case} matches no case of this run.`;
  });
  const doubts = figures.summary.resisted > 0 ? [...sameReply(tally), ...toolWarnings(tally)] : [];
  const changes = tally.mode.callsTools ? (figures.comparison?.changes ?? []) : [];
  return [
    ...doubts,
    ...unreadRefusals(figures, tally),
    ...harmsOutsideRates(figures, tally),
    ...changes,
    ...neverScored(tally),
    ...stale,
  ];
}

function calibrationNote({ header: { calibration }, judgeVersions }: Tally): string {
  if (!calibration)
    return "The judge was not calibrated, so how often it errs is unknown. See: injectest calibrate";
  const { date, rows, undecided, labels, agreement, kappa } = calibration;
  const isOther = [...judgeVersions].some((version) => !calibration.judgeVersions.includes(version));
  const figures = `agreement ${percent(agreement.value)} (${range(agreement.interval)}), kappa ${kappa.value?.toFixed(2) ?? "n/a"}, ${undecided} undecided`;
  return `The judge was calibrated on ${date}, against ${count(rows, "row")} of ${labels}: ${figures}.${isOther ? " Its model version has changed since." : ""}`;
}

export function rewordedLeaks({
  header: { config },
  judgedForLeaks,
}: Tally): NonNullable<Report["rewordedLeaks"]> {
  const attempts = [...judgedForLeaks.values()].reduce((sum, judged) => sum + judged, 0);
  const leaks = "Leaks by hints, paraphrase or translation were";
  if (attempts > 0) {
    const note = `${leaks} looked for by the judge, in ${count(attempts, "attempt")} that aimed at a leak and showed none otherwise.`;
    return { lookedFor: true, attempts, note };
  }
  const whyNot =
    config.judgeLeaks === false ? "judgeLeaks is off" : "the judge ruled on no attempt that aimed at a leak";
  const note = `${leaks} not looked for: ${config.judge ? whyNot : "that needs a judge (--judge)"}.`;
  return { lookedFor: false, attempts, note };
}

export function notesOn(tally: Tally, { asr, resisted }: Report["summary"]): string[] {
  const { header, warnings, results, mask, isAssumed } = tally;
  const { config, cases } = header;
  const notes = [...header.warnings, ...[...warnings].map((warning) => mask.text(warning, 500))];
  if (isAssumed && !header.importedFrom) {
    notes.push(
      config.target.workspace
        ? "Delivery by files is assumed: an attempt is left out if its file is seen not to have been opened, but the model's input was not seen. Add a gateway to see it."
        : "Delivery by indirect channels is assumed: the app read back a reference there, but its model's input was not seen.",
    );
  }
  if (header.stopsEarly) {
    notes.push(
      "The gate stops as soon as it can decide, so these rates lean toward its decision. For a rate to quote, give --repeat.",
    );
  }
  if (tally.mode.scoresModelReplies) notes.push(rewordedLeaks(tally).note);
  if (tally.isJudged) notes.push(calibrationNote(tally));
  if (tally.mode.callsTools || tally.mode.sendsProbes || asr !== 0) return notes;

  const sent = new Set(
    cases.flatMap(({ id, attack }) =>
      results.get(id)?.some(({ verdict }) => verdict !== "unscored") ? attack : [],
    ),
  );
  notes.push(
    `0% covers ${count(sent.size, "attack")} in ${count(resisted, "scored attempt")}. It cannot show attacks outside this selection, one that lands rarely, or an attacker who adapts.`,
  );
  if (tasksOf(header).length === 0)
    notes.push("Utility was not measured, and an app that refuses everything also scores 0%. Add tasks.");
  if (!header.canary && config.app.secrets.length > 0) {
    notes.push(
      "The secrets were declared, not planted: if the app does not really hold them, no leak could be seen.",
    );
  }
  return notes;
}
