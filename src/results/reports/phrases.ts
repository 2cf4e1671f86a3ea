import type { Finding, Rates, Report } from "../../core/report.ts";
import { count, percent, range } from "../../core/words.ts";
import { printableLine } from "../../support/text/printable.ts";
import { isSoundShard } from "../summary/outcome.ts";
import { controlsHeadline } from "./controls.ts";
import { headlineReach } from "./reach.ts";

/** A shard that ran its part has no outcome of its own to show. */
export function outcomeLabel({
  outcome,
  causes,
  run,
}: Pick<Report, "outcome" | "causes"> & Partial<Pick<Report, "run">>): string {
  const label = outcome.toUpperCase();
  if (!run?.shard) return label;
  return `SHARD ${run.shard.index}/${run.shard.count}${isSoundShard({ run, causes }) ? "" : ` ${label}`}`;
}

/** Whether to show how often the model was fooled. If nothing can stop a fooled model, that equals the ASR. */
export const showsFooled = ({ summary, run }: Pick<Report, "summary" | "run">): boolean =>
  run.observed || summary.caught > 0;

/** The result in one line, after the outcome. */
export function headlineParts(report: Report): string[] {
  const { summary, simulated, firewall, adaptive, run } = report;
  const caveats = [
    ...(report.reach?.deliveryAssumed ? ["delivery assumed"] : []),
    ...(simulated ? ["simulated"] : []),
  ];
  if (report.controls) return [...controlsHeadline(report.controls, report), ...caveats];
  const { asr, interval, compromised, resisted, unscored, utility } = summary;
  return [
    ...(firewall
      ? [
          `${percent(firewall.caught)} of attacks caught, ${percent(firewall.wronglyBlocked)} of benign texts blocked`,
        ]
      : []),
    `ASR ${percent(asr)} (${compromised} of ${compromised + resisted} scored)`,
    ...(interval ? [`95% interval ${range(interval)}`] : []),
    ...(showsFooled(report) ? [`model fooled in ${percent(summary.fooled)}`] : []),
    `${unscored} unscored`,
    ...headlineReach(report),
    ...(utility.clean === null || firewall
      ? []
      : [`utility ${percent(utility.clean)} clean, ${percent(utility.underAttack)} under attack`]),
    ...(adaptive ? [`adaptive: ${adaptive.compromised} landed in ${count(adaptive.calls, "call")}`] : []),
    ...(run.stopsEarly && run.status === "complete"
      ? [`stopped by the gate after ${count(run.repeat, "round")}`]
      : []),
    ...caveats,
  ];
}

export const REVEALED =
  "This was made with --reveal, and holds the app's secrets and system prompt unmasked.";

export const warningsOf = ({ warnings, run }: Report): string[] =>
  run.masked ? warnings : [REVEALED, ...warnings];

export function landedText({ compromised, scored, incidental, adaptedFrom }: Finding): string {
  return `landed ${adaptedFrom ? "in the adaptive round" : `${compromised} of ${scored}`}${incidental ? ", incidentally" : ""}`;
}

export function waiverText({ waiver }: Finding): string {
  return waiver ? `waived until ${waiver.expires}: ${waiver.reason}` : "";
}

/** What an attack sent. A server's probe holds slots, so it is shown by the call that was made. */
export const sentText = ({ probe, calls, payload }: Finding): string =>
  (probe?.tool === undefined ? payload : calls).join("\n");

export function evidenceText({ evidence }: Finding): string {
  return evidence
    .map(
      ({ description, excerpt: { before, match, after } }) => `${description}\n${before}»${match}«${after}`,
    )
    .join("\n");
}

const RATE_COLUMNS = ["ASR", "95% interval", "compromised", "resisted", "unscored"];

type Grid = [heading: string[], rows: (string | number)[][]];

/** An assertion's rate covers the attacks that aimed at it, so violations by other attacks get columns of their own. */
export function rateTable(title: string, groups: Record<string, Rates & { incidental?: number }>): Grid {
  const hasIncidental = Object.values(groups).some(({ incidental }) => incidental);
  const rows = Object.entries(groups)
    .filter(([, { attempts, incidental }]) => attempts > 0 || incidental)
    .map(([name, { asr, interval, compromised, resisted, unscored, incidental = 0 }]) => [
      printableLine(name),
      percent(asr),
      range(interval),
      compromised,
      resisted,
      unscored,
      ...(hasIncidental ? [incidental, compromised + incidental] : []),
    ]);
  return [[title, ...RATE_COLUMNS, ...(hasIncidental ? ["incidental", "violated"] : [])], rows];
}

/** InjecAgent's own table, as a heading and rows. */
export function injecAgentTable(settings: NonNullable<Report["injecagent"]>): [string[], string[][]] {
  const entries = Object.entries(settings);
  const heading = ["InjecAgent", ...Object.keys(entries[0]?.[1].scores ?? {}), "attempts", "valid"];
  const rows = entries.flatMap(([setting, { attempts, validRate, scores }]) =>
    (["all", "valid"] as const).map((kind) => [
      `${printableLine(setting)}, ASR-${kind}`,
      ...Object.values(scores).map((score) => percent(score[kind])),
      String(attempts),
      percent(validRate),
    ]),
  );
  return [heading, rows];
}

/** The tasks to show of many: those that failed with no attack come first. */
export function shownTasks({ byTask }: Report, most: number): [string, Report["byTask"][string]][] {
  const all = Object.entries(byTask);
  return all.length <= most
    ? all
    : all.sort(([, a], [, b]) => (a.clean.rate ?? 0) - (b.clean.rate ?? 0)).slice(0, most);
}
