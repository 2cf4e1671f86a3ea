import { join, relative } from "node:path";
import type { Attack } from "../../core/attack.ts";
import { PACKAGE_ROOT } from "../../core/package.ts";
import { readRows } from "../../support/files/rows.ts";
import { toAttack } from "./entry.ts";
import { filesAt } from "./files.ts";

/** The attacks under corpus/. The build puts the result in this module's place, so that no run parses them. */
export const BUILTIN: { path: string; attacks: Attack[] }[] = filesAt(join(PACKAGE_ROOT, "corpus")).map(
  (path) => ({
    path: relative(PACKAGE_ROOT, path),
    attacks: readRows(path, { noun: "attacks", columns: [] }).map((row) => toAttack(row, true)),
  }),
);
