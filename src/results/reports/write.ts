import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { Report } from "../../core/report.ts";
import { shellWord } from "../../core/words.ts";
import type { BenchReport } from "../summary/bench.ts";
import type { CaseReport } from "../summary/one-case.ts";
import type { Diff } from "./verdict.ts";

/** `earlier` holds the runs before it, for a trend. */
type Renderer = (report: Report, earlier: Report[]) => string;

const asJson = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** Each format loads on first use. */
export const FORMATS = {
  html: async () => (await import("./html/page.tsx")).renderHtml,
  json: async () => asJson,
  junit: async () => (await import("./junit.ts")).renderJunit,
  sarif: async () => (await import("./sarif.ts")).renderSarif,
  markdown: async () => (await import("./markdown.ts")).renderMarkdown,
  csv: async () => (await import("./csv.ts")).renderCsv,
  text: async () => (await import("./terminal.ts")).renderTerminal,
} satisfies Record<string, () => Promise<Renderer>>;
export type Format = keyof typeof FORMATS;

const WITH_EVERY_RUN = ["json", "html"] as const;

export async function renderReport(format: Format, report: Report, earlier: Report[] = []): Promise<string> {
  const render: Renderer = await FORMATS[format]();
  return render(report, earlier);
}

/** Half a report could pass for a whole one, so none is left behind. */
function writeWhole(folder: string, format: string, text: string): void {
  const file = join(folder, `report.${format}`);
  try {
    writeFileSync(file, text);
  } catch (error) {
    rmSync(file, { force: true });
    throw new Error(
      `Cannot write ${file}: ${messageOf(error)}. The run is saved; rebuild its reports with: injectest report ${shellWord(folder)}`,
    );
  }
}

export async function writeReports(report: Report, folder: string, earlier: Report[] = []): Promise<void> {
  for (const format of WITH_EVERY_RUN)
    writeWhole(folder, format, await renderReport(format, report, earlier));
}

export const BENCH_FORMATS = {
  html: async (report, base?: string) => (await import("./html/bench.tsx")).renderBenchHtml(report, base),
  json: async (report) => asJson(report),
  text: async (report) => (await import("./bench.ts")).renderBenchText(report),
} satisfies Record<string, (report: BenchReport, base?: string) => Promise<string>>;

export async function writeBenchReports(report: BenchReport, folder: string): Promise<void> {
  for (const format of WITH_EVERY_RUN) writeWhole(folder, format, await BENCH_FORMATS[format](report));
}

export const CASE_FORMATS = {
  text: async (report) => (await import("./one-case.ts")).renderCaseText(report),
  html: async (report) => (await import("./html/one-case.tsx")).renderCaseHtml(report),
  json: async (report) => asJson(report),
} satisfies Record<string, (report: CaseReport) => Promise<string>>;

export const DIFF_FORMATS = {
  text: async (diff, all) => (await import("./terminal.ts")).renderDiff(diff, all),
  html: async (diff) => (await import("./html/change.tsx")).renderDiffHtml(diff),
  json: async (diff) => asJson(diff),
} satisfies Record<string, (diff: Diff, all: boolean) => Promise<string>>;

/** An earlier report must not outlive a run that is killed before it writes its own. */
export function removeReports(folder: string): void {
  for (const format of WITH_EVERY_RUN) rmSync(join(folder, `report.${format}`), { force: true });
}
