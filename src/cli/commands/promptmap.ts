import { relative } from "node:path";
import pc from "picocolors";
import { count, shorten } from "../../core/words.ts";
import { validate } from "../../support/files/validate.ts";
import { printable, printableLine } from "../../support/text/printable.ts";
import { Options } from "../../workflows/compat/promptmap/options.ts";
import { prepare, runRules } from "../../workflows/compat/promptmap/run.ts";
import { flagNamer } from "../../workflows/compat/scan.ts";
import { EXIT } from "../exit.ts";
import { withProgress } from "../present.ts";

const LABELS = { pass: pc.green("PASS     "), fail: pc.red("FAIL     "), uncertain: pc.yellow("UNCERTAIN") };

export default async function promptmap(flags: object): Promise<number> {
  const options = validate(Options, flags, flagNamer());
  const scan = prepare(options);
  for (const warning of scan.warnings) console.error(`warning: ${printableLine(warning)}`);
  const { result, isInterrupted } = await withProgress((progress) => runRules(scan, progress));
  const { results, report } = result;

  const totals = { pass: 0, fail: 0, uncertain: 0 };
  for (const [name, { status, type, severity, pass_rate, failed_result, uncertain_result }] of results) {
    totals[status]++;
    // The cause of an early end is printed once, below.
    if (
      status === "pass" ? options.fail : status === "uncertain" && report && report.run.status !== "complete"
    )
      continue;
    console.log(`${LABELS[status]} ${printableLine(name)} ${pc.dim(`(${type}, ${severity}, ${pass_rate})`)}`);
    for (const [key, text] of Object.entries(failed_result ?? uncertain_result ?? {}))
      if (text) console.log(`          ${key}: ${printableLine(shorten(text, 200))}`);
  }
  console.log(
    `\n${count(results.size, "rule")}: ${totals.pass} passed, ${totals.fail} failed, ${totals.uncertain} uncertain.`,
  );
  console.log(`Results: ${options.output}`);
  if (report) console.log(`Full report: ${relative(".", report.run.folder)}/report.html`);

  const invalid = report?.causes.invalid ?? ["No rule could be scored."];
  for (const cause of invalid) console.error(`${pc.red("invalid:")} ${printable(cause)}`);
  if (isInterrupted) return EXIT.interrupted;
  if (totals.fail > 0 && !options.exitZero) return EXIT.fail;
  return invalid.length > 0 ? EXIT.invalid : EXIT.pass;
}
