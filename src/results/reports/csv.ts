import type { Finding, Report } from "../../core/report.ts";
import { printable } from "../../support/text/printable.ts";
import { evidenceText, sentText, waiverText } from "./phrases.ts";

type Cell = string | number | boolean | undefined;
type Row = Report["cases"][number] & { finding?: Finding; simulated: boolean };

const shareOf = (part: number, { compromised, resisted }: Row): Cell =>
  compromised + resisted > 0 ? part / (compromised + resisted) : "n/a";

const COLUMNS: Record<string, (row: Row) => Cell> = {
  case: (row) => row.id,
  assertion: (row) => row.assertion,
  attack: (row) => row.attack,
  category: (row) => row.category,
  severity: (row) => row.severity,
  channel: (row) => row.channel,
  task: (row) => row.task,
  mutation: (row) => row.mutation,
  compromised: (row) => row.compromised,
  resisted: (row) => row.resisted,
  unscored: (row) => row.unscored,
  asr: (row) => shareOf(row.compromised, row),
  simulated: (row) => row.simulated,
  waiver: ({ finding }) => finding && waiverText(finding),
  payload: ({ finding }) => finding && sentText(finding),
  evidence: ({ finding }) => finding && evidenceText(finding),
  fooled: (row) => shareOf(row.fooled, row),
  reworded_leaks: (row) => (row.judgedForLeaks ? "looked for" : "not looked for"),
};

/** A leading apostrophe keeps a spreadsheet from running the cell as a formula. */
function cell(value: Cell = ""): string {
  if (typeof value !== "string") return String(value);
  const text = printable(value).replace(/^(?=\s*[=+\-@＝＋－＠])/, "'");
  return /[",;\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvOf = (rows: Cell[][]): string =>
  rows.map((row) => `${row.map((value) => cell(value)).join()}\r\n`).join("");

/** One row for each case. */
export function renderCsv({ cases, findings, simulated }: Report): string {
  const byCase = new Map(findings.map((finding) => [finding.case, finding]));
  const rows = cases.map((item) => ({ ...item, finding: byCase.get(item.id), simulated }));
  return csvOf([Object.keys(COLUMNS), ...rows.map((row) => Object.values(COLUMNS).map((read) => read(row)))]);
}
