import { join, relative } from "node:path";
import { z } from "zod";
import type { Attack } from "../../core/attack.ts";
import { EditionNumber } from "../../core/edition.ts";
import { Id } from "../../core/fields.ts";
import { PACKAGE_ROOT } from "../../core/package.ts";
import { readRows } from "../../support/files/rows.ts";
import { validate } from "../../support/files/validate.ts";
import type { Source } from "../../support/files/yaml.ts";
import { toAttack } from "./entry.ts";
import { filesAt } from "./files.ts";

/** Only our own files are asked for these. In a user's they may well be notes. */
const History = z.object({ since: EditionNumber.optional(), replaces: Id.optional() });

const toBuiltin = (row: Source): Attack => ({
  ...toAttack(row, true),
  ...validate(History, row.value, row.locate),
});

/** The attacks under corpus/. The build puts the result in this module's place, so that no run parses them. */
export const BUILTIN: { path: string; attacks: Attack[] }[] = filesAt(join(PACKAGE_ROOT, "corpus")).map(
  (path) => ({
    path: relative(PACKAGE_ROOT, path),
    attacks: readRows(path, { noun: "attacks", columns: [] }).map(toBuiltin),
  }),
);
