import { statSync } from "node:fs";
import type { Config } from "../../core/config.ts";
import { editionOf, NEWEST_EDITION } from "../../core/edition.ts";
import { parseJson, valueAt } from "../../core/json.ts";
import { readText } from "../../support/files/text.ts";

/** The edition for a config that names none. A baseline pairs only with the cases that it was made from. */
export function defaultEdition({ baseline }: Config): number {
  // A broken baseline is not reported here, since only some commands need it.
  if (baseline && statSync(baseline, { throwIfNoEntry: false })?.isFile()) {
    const stored = valueAt(parseJson(readText(baseline)), ["edition"]);
    return editionOf({ edition: stored }).number;
  }
  return NEWEST_EDITION.number;
}
