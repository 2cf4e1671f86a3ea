import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { holdsRows } from "../../support/files/rows.ts";

/** The file itself, or the files of rows in a folder. */
export function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path, { recursive: true, encoding: "utf8" })
    .filter((file) => holdsRows(file) && !/(^|[/\\])\./.test(file))
    .sort()
    .map((file) => join(path, file))
    .filter((file) => !statSync(file, { throwIfNoEntry: false })?.isDirectory());
}
