import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "../core/report.ts";

const REPORT_FILE = "report.json";

export function writeReports(report: Report, folder: string): void {
  writeFileSync(join(folder, REPORT_FILE), `${JSON.stringify(report, null, 2)}\n`);
}

/** An earlier report must not outlive a run that is killed before it writes its own. */
export function removeReports(folder: string): void {
  rmSync(join(folder, REPORT_FILE), { force: true });
}
