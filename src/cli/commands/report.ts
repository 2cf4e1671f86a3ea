import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { Report } from "../../core/report.ts";
import { knownNames } from "../../core/suggest.ts";
import {
  BENCH_FORMATS,
  FORMATS,
  type Format,
  renderReport,
  writeBenchReports,
  writeReports,
} from "../../results/reports/write.ts";
import { readBaseline } from "../../results/store/baseline-file.ts";
import { isBenchFolder } from "../../results/store/bench-folder.ts";
import { RUN_FILE } from "../../results/store/folder.ts";
import { loadRun } from "../../results/summary/load.ts";
import { summarise } from "../../results/summary/summarise.ts";
import type { Flags } from "../flags.ts";

const BY_EXTENSION: Record<string, Format> = { xml: "junit", md: "markdown", txt: "text", htm: "html" };

function formatOf({ format, out }: Flags): Format | undefined {
  const name = (format as string | undefined) ?? (out && extname(out).slice(1));
  if (name === undefined) return undefined;
  if (!name) throw new UsageError(`Name a --format: ${Object.keys(FORMATS).join(", ")}.`);
  return [
    ...knownNames("format", [BY_EXTENSION[name.toLowerCase()] ?? name], Object.keys(FORMATS)),
  ][0] as Format;
}

const rebuilt = (folder: string): undefined =>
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
  return rebuilt(latest.run.folder);
}

async function benchReport(folder: string, format: Format | undefined): Promise<string | undefined> {
  if (format && !(format in BENCH_FORMATS))
    throw new UsageError(
      `A bench has html, json and text. For ${format}, name one variant's folder inside ${folder}.`,
    );
  const bench = await (await import("../../workflows/bench.ts")).loadBench(folder);
  if (format) return BENCH_FORMATS[format as keyof typeof BENCH_FORMATS](bench);
  await writeBenchReports(bench, folder);
  return rebuilt(folder);
}

export default async function report(flags: Flags, paths: string[]): Promise<number> {
  const format = formatOf(flags);
  if (flags.out && basename(flags.out) === RUN_FILE)
    throw new UsageError(`--out must not be a ${RUN_FILE}, which a report would destroy.`);
  const [first = ""] = paths;
  const text = isBenchFolder(first)
    ? await benchReport(first, format)
    : await runReport(paths, format, flags);
  if (text === undefined) return 0;
  if (!flags.out) {
    process.stdout.write(text);
    return 0;
  }
  try {
    mkdirSync(dirname(flags.out), { recursive: true });
    writeFileSync(flags.out, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${flags.out}: ${messageOf(error)}.`);
  }
  console.error(`Wrote ${flags.out}.`);
  return 0;
}
