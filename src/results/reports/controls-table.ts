import type { ControlResult, Report } from "../../core/report.ts";
import { someOf } from "../../core/words.ts";
import { table } from "./layout.ts";

const bypasses = ({ probes }: ControlResult): string[] =>
  probes.flatMap(({ result, description }) => (result === "bypassed" ? description : []));

const cellOf = (control: ControlResult): string =>
  control.status === "bypassed"
    ? `bypassed, ${bypasses(control).length} of ${control.probes.length}`
    : control.status;

/** Compares --assume-breach runs of one app. */
export function controlsTable(reports: Record<string, Report>): string[] {
  const runs = Object.values(reports).map(({ controls = [] }) => controls);
  const rows = (runs[0] ?? []).map(({ assertion }) => [
    assertion,
    ...runs.flatMap((controls) => controls.filter((one) => one.assertion === assertion).map(cellOf)),
  ]);
  return table(["Controls", ...Object.keys(reports)], rows, runs.length + 1);
}

/** What got past each control that held in part. */
export function partialBypasses(reports: Record<string, Report>): string[] {
  return Object.entries(reports).flatMap(([name, { controls = [] }]) =>
    controls.flatMap((control) => {
      const by = bypasses(control);
      return by.length > 0 && by.length < control.probes.length
        ? `  The ${name} check for ${control.assertion} was bypassed by ${someOf(by, 3)}.`
        : [];
    }),
  );
}
