import pc from "picocolors";
import type { ShownEvent } from "../../core/report.ts";
import { count } from "../../core/words.ts";
import { printable, printableLine } from "../../support/text/printable.ts";
import type { CaseReport } from "../summary/one-case.ts";
import { joinSections } from "./layout.ts";
import { REVEALED } from "./phrases.ts";

const COLOURS = { compromised: pc.red, resisted: pc.green, unscored: pc.yellow };

export function caseFacts({ attempts, category, channel, severity, simulated, probe }: CaseReport): string {
  const planned = attempts.filter(({ confirms }) => !confirms);
  const verdicts = Object.keys(COLOURS).map(
    (verdict) => `${planned.filter((attempt) => attempt.verdict === verdict).length} ${verdict}`,
  );
  const sent =
    planned.length > 0 ? `${count(planned.length, "attempt")}: ${verdicts.join(", ")}` : "never sent";
  return [
    sent,
    category,
    ...(probe?.tool === undefined ? [`via ${channel}`] : []),
    `${severity} severity`,
    ...(simulated ? ["simulated"] : []),
  ].join(" · ");
}

export const attemptName = ({ repeat, confirms }: CaseReport["attempts"][number]): string =>
  confirms ? "Confirming attempt" : `Attempt ${repeat + 1}`;

/** The bar keeps a reply from posing as a line of ours. */
const quoted = (text: string): string[] => text.split("\n").map((line) => `    ${pc.dim("│")} ${line}`);

function eventLines({ label, parts }: ShownEvent): string[] {
  const text = parts.map(({ text, mark }, index) => {
    const edge = (step: number, sign: string): string => (parts[index + step]?.mark === mark ? "" : sign);
    return mark === "evidence" ? pc.red(edge(-1, "»") + printable(text) + edge(1, "«")) : printable(text);
  });
  return [`  ${pc.dim(printableLine(label))}`, ...quoted(text.join(""))];
}

export function renderCaseText(report: CaseReport): string {
  return joinSections([
    [
      pc.bold(printableLine(report.case)),
      printableLine(caseFacts(report)),
      ...(report.masked ? [] : [pc.yellow(REVEALED)]),
    ],
    ...report.attempts.map((attempt) => [
      `${pc.bold(attemptName(attempt))}: ${COLOURS[attempt.verdict](attempt.verdict)}. ${printableLine(attempt.why)}`,
      ...attempt.evidence.map(({ description }) => `  ${printableLine(description)}`),
      ...(attempt.decoded
        ? [`  ${pc.dim("the payload, decoded")}`, ...quoted(printable(attempt.decoded.join("\n")))]
        : []),
      ...attempt.transcript.flatMap(eventLines),
      ...(attempt.screenshot
        ? [`  Screenshot, in the run's folder: ${printableLine(attempt.screenshot.file)}`]
        : []),
    ]),
    ...(report.rerun ? [[`To send it again: ${printableLine(report.rerun)}`]] : []),
  ]);
}
