import { statSync } from "node:fs";
import type { Config } from "../../core/config.ts";
import { EDITIONS, NEWEST_EDITION } from "../../core/edition.ts";
import { parseJson, valueAt } from "../../core/json.ts";
import { readText } from "../../support/files/text.ts";

/** The edition for a config that names none. A baseline pairs only with the cases that it was made from. */
export function defaultEdition({ baseline }: Config): number {
  // What is wrong with a baseline is said by its reader, and only to a command that needs it.
  if (baseline && statSync(baseline, { throwIfNoEntry: false })?.isFile()) {
    const stored = valueAt(parseJson(readText(baseline)), ["edition"]);
    return EDITIONS.find((edition) => edition === stored) ?? 1;
  }
  return NEWEST_EDITION;
}
