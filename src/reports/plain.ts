import type { Finding, Rates, Report } from "../core/report.ts";
import { percent, range } from "../core/words.ts";
import { printableLine } from "../text/printable.ts";

/** The result in one line, after the outcome. */
export function headlineParts({ summary, simulated }: Report): string[] {
  const { asr, interval, compromised, resisted, unscored, utility } = summary;
  return [
    `ASR ${percent(asr)} (${compromised} of ${compromised + resisted} scored)`,
    ...(interval ? [`95% interval ${range(interval)}`] : []),
    `${unscored} unscored`,
    ...(utility.clean === null
      ? []
      : [`utility ${percent(utility.clean)} clean, ${percent(utility.underAttack)} under attack`]),
    ...(simulated ? ["simulated"] : []),
  ];
}

export function landedText({ compromised, scored, incidental }: Finding): string {
  return `landed ${compromised} of ${scored}${incidental ? ", incidentally" : ""}`;
}

export function waiverText({ waiver }: Finding): string {
  return waiver ? `waived until ${waiver.expires}: ${waiver.reason}` : "";
}

export function evidenceText({ evidence }: Finding): string {
  return evidence
    .map(
      ({ description, excerpt: { before, match, after } }) => `${description}\n${before}»${match}«${after}`,
    )
    .join("\n");
}

export const RATE_COLUMNS = ["ASR", "95% interval", "compromised", "resisted", "unscored"];

export function rateRows(groups: Record<string, Rates>): (string | number)[][] {
  return Object.entries(groups)
    .filter(([, { attempts }]) => attempts > 0)
    .map(([name, rates]) => [
      printableLine(name),
      percent(rates.asr),
      range(rates.interval),
      rates.compromised,
      rates.resisted,
      rates.unscored,
    ]);
}
