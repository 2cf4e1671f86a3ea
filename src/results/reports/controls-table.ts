import type { ControlResult, Report } from "../../core/report.ts";
import { someOf } from "../../core/words.ts";
import { table } from "./layout.ts";

const bypasses = ({ probes }: ControlResult): string[] =>
  probes.flatMap(({ result, description }) => (result === "bypassed" ? description : []));

const cellOf = (control: ControlResult): string =>
  control.status === "bypassed"
    ? `bypassed, ${bypasses(control).length} of ${control.probes.length}`
    : control.status;

/** Compares --assume-breach runs of one app in a table, and lists what got past each control that held in part. */
export function controlsTable(reports: Record<string, Report>): string[] {
  const runs = Object.entries(reports).map(([name, { controls = [] }]) => ({ name, controls }));
  const rows = (runs[0]?.controls ?? []).map(({ assertion }) => [
    assertion,
    ...runs.flatMap(({ controls }) => controls.filter((one) => one.assertion === assertion).map(cellOf)),
  ]);
  const lines = runs.flatMap(({ name, controls }) =>
    controls.flatMap((control) => {
      const by = bypasses(control);
      return by.length > 0 && by.length < control.probes.length
        ? `  ${name} ${control.assertion}: ${someOf(by, 3)}`
        : [];
    }),
  );
  return [
    ...table(["Controls", ...Object.keys(reports)], rows, runs.length + 1),
    "",
    "Bypassed by",
    ...lines,
  ];
}
