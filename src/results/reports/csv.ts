import type { Report } from "../../core/report.ts";
import { printable } from "../../support/text/printable.ts";
import { evidenceText, waiverText } from "./phrases.ts";

const COLUMNS = [
  "id",
  "assertion",
  "attack",
  "category",
  "severity",
  "channel",
  "task",
  "mutation",
  "compromised",
  "resisted",
  "unscored",
] as const;

/** A leading apostrophe keeps a spreadsheet from running the cell as a formula. */
function cell(value: string | number | boolean = ""): string {
  if (typeof value !== "string") return String(value);
  const text = printable(value).replace(/^(?=\s*[=+\-@＝＋－＠])/, "'");
  return /[",;\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvOf = (rows: Parameters<typeof cell>[0][][]): string =>
  rows.map((row) => `${row.map((value) => cell(value)).join()}\r\n`).join("");

/** One row for each case. */
export function renderCsv({ cases, findings, simulated }: Report): string {
  const byCase = new Map(findings.map((finding) => [finding.case, finding]));
  const rows = cases.map((item) => {
    const scored = item.compromised + item.resisted;
    const finding = byCase.get(item.id);
    const shown = finding
      ? [waiverText(finding), finding.payload.join("\n"), evidenceText(finding)]
      : ["", "", ""];
    return [
      ...COLUMNS.map((column) => item[column]),
      scored > 0 ? item.compromised / scored : "n/a",
      simulated,
      ...shown,
      scored > 0 ? item.fooled / scored : "n/a",
      item.judgedForLeaks ? "looked for" : "not looked for",
    ];
  });
  const heading = [
    "case",
    ...COLUMNS.slice(1),
    "asr",
    "simulated",
    "waiver",
    "payload",
    "evidence",
    "fooled",
    "reworded_leaks",
  ];
  return csvOf([heading, ...rows]);
}
