import type { Report } from "../core/report.ts";
import { renderTerminal } from "../reports/terminal.ts";
import type { RunOptions } from "../run/run.ts";
import { EXIT } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { createProgress } from "./progress.ts";

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

/** Does the work with a progress bar and Ctrl-C, prints its report, and gives the exit code. */
export async function present(flags: Flags, work: (options: RunOptions) => Promise<Report>): Promise<number> {
  const progress = createProgress();
  const interruption = new AbortController();
  let isStarted = false;
  const interrupt = (): void => {
    // Before the target is ready there is nothing to save, and a download may take long.
    if (!isStarted) process.exit(EXIT.interrupted);
    interruption.abort();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);

  let report: Report;
  try {
    report = await work({
      signal: interruption.signal,
      onEvent(event) {
        isStarted = event.type !== "download";
        progress.onEvent(event);
      },
    });
  } finally {
    progress.stop();
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }

  if (flags.json) printJson(report);
  else process.stdout.write(renderTerminal(report));
  return report.run.status === "interrupted" ? EXIT.interrupted : EXIT[report.outcome];
}
