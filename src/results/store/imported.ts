import { UsageError } from "../../core/errors.ts";
import type { Header } from "../../core/records.ts";

/** An imported run has no target to call, and its verdicts rest on checks that only the other tool has. */
export function refuseImported({ importedFrom }: Header, path: string): void {
  if (importedFrom)
    throw new UsageError(
      `${path} was imported from ${importedFrom}, so it cannot be rescored, resumed or run again here. Run ${importedFrom} again, and import its logs.`,
    );
}
