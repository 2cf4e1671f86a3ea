import { Interrupted, messageOf } from "../core/errors.ts";
import type { Report } from "../core/report.ts";
import { renderBrief, renderTerminal } from "../results/reports/terminal.ts";
import { isSoundShard } from "../results/summary/outcome.ts";
import type { RunOptions } from "../run/run.ts";
import { EXIT } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { createProgress } from "./progress.ts";

type ProgressOptions = Required<Omit<RunOptions, "resume">>;

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function printRun(report: Report, { json, verbose }: Flags): void {
  if (json) printJson(report);
  else process.stdout.write((verbose ? renderTerminal : renderBrief)(report));
}

/** Does the work with a progress bar and Ctrl-C. `announce` prints a line above the bar. */
export async function withProgress<T>(
  work: (options: ProgressOptions, announce: (line: string) => void) => Promise<T>,
): Promise<{ result: T; isInterrupted: boolean }> {
  let progress = createProgress();
  const interruption = new AbortController();
  let isStarted = false;
  const interrupt = (): void => {
    // Before the target is ready there is nothing to save, and a download may take long.
    if (!isStarted) process.exit(EXIT.interrupted);
    interruption.abort();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt).on("SIGHUP", interrupt);

  const onEvent: ProgressOptions["onEvent"] = (event) => {
    isStarted = event.type !== "download";
    progress.onEvent(event);
  };
  function announce(line: string): void {
    progress.stop();
    progress = createProgress(true);
    console.error(line);
  }
  try {
    const result = await work({ signal: interruption.signal, onEvent }, announce);
    return { result, isInterrupted: interruption.signal.aborted };
  } catch (error) {
    throw interruption.signal.aborted ? new Interrupted(messageOf(error)) : error;
  } finally {
    progress.stop();
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt).off("SIGHUP", interrupt);
  }
}

/** Does a run, prints its report, and gives the exit code. */
export async function runAndPrint(
  flags: Flags,
  work: (options: ProgressOptions) => Promise<Report>,
): Promise<number> {
  const { result: report } = await withProgress(work);
  printRun(report, flags);
  if (report.run.status === "interrupted") return EXIT.interrupted;
  return isSoundShard(report) ? EXIT.pass : EXIT[report.outcome];
}
