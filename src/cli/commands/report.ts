import { dirname, join, relative } from "node:path";
import { UsageError } from "../../core/errors.ts";
import type { Report } from "../../core/report.ts";
import {
  BENCH_FORMATS,
  CASE_FORMATS,
  FORMATS,
  type Format,
  renderReport,
  writeBenchReports,
  writeReports,
} from "../../results/reports/write.ts";
import { readBaseline } from "../../results/store/baseline-file.ts";
import { isBenchFolder } from "../../results/store/bench-folder.ts";
import { loadRun } from "../../results/summary/load.ts";
import { loadCase } from "../../results/summary/one-case.ts";
import { summarise } from "../../results/summary/summarise.ts";
import type { Flags } from "../flags.ts";
import { formatOf, writeOrPrint } from "../output.ts";

const announceRebuilt = (folder: string): undefined =>
  void console.log(`Wrote ${join(folder, "report.html")} and report.json beside it.`);

/** With no format, these two rebuild the folder's own reports, and give no text. */
async function runReport(
  paths: string[],
  format: Format | undefined,
  flags: Flags,
): Promise<string | undefined> {
  const reveal = flags.reveal === true;
  const baseline = flags.baseline === undefined ? undefined : readBaseline(flags.baseline as string);
  const reports: Report[] = [];
  for (const path of paths) {
    const { tally, folder, gate } = await loadRun(path, reveal);
    reports.push(summarise(tally, folder, { ...gate, baseline: baseline ?? gate.baseline }, reveal));
  }
  reports.sort((a, b) => a.run.startedAt.localeCompare(b.run.startedAt));
  const latest = reports.pop() as Report;
  if (format) return renderReport(format, latest, reports);
  await writeReports(latest, latest.run.folder, reports);
  return announceRebuilt(latest.run.folder);
}

async function benchReport(
  folder: string,
  format: Format | undefined,
  { out = "report" }: Flags,
): Promise<string | undefined> {
  if (format && !(format in BENCH_FORMATS))
    throw new UsageError(
      `A bench has html, json and text. For ${format}, name one variant's folder inside ${folder}.`,
    );
  const bench = await (await import("../../workflows/bench.ts")).loadBench(folder);
  if (format)
    return BENCH_FORMATS[format as keyof typeof BENCH_FORMATS](bench, relative(dirname(out), folder));
  await writeBenchReports(bench, folder);
  return announceRebuilt(folder);
}

async function caseReport([path = "", ...others]: string[], flags: Flags): Promise<string> {
  if (others.length > 0 || flags.baseline) throw new UsageError("--case takes one run, and no --baseline.");
  if (isBenchFolder(path)) throw new UsageError(`For --case, name one variant's folder inside ${path}.`);
  const format = formatOf(flags, CASE_FORMATS) ?? "text";
  return CASE_FORMATS[format](await loadCase(path, flags.case as string, flags.reveal === true));
}

export default async function report(flags: Flags, paths: string[]): Promise<number> {
  const [first = ""] = paths;
  const text =
    flags.case !== undefined
      ? await caseReport(paths, flags)
      : isBenchFolder(first)
        ? await benchReport(first, formatOf(flags, FORMATS), flags)
        : await runReport(paths, formatOf(flags, FORMATS), flags);
  if (text !== undefined) writeOrPrint(text, flags);
  return 0;
}
