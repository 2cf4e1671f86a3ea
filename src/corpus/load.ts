import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Attack } from "../core/attack.ts";
import { UsageError } from "../core/errors.ts";
import { EFFECT_NAMES } from "../core/evidence.ts";
import { contentHash } from "../core/hash.ts";
import { PACKAGE_ROOT } from "../core/package.ts";
import { holdsRows, readRows } from "../files/rows.ts";
import { parseYaml, type Source } from "../files/yaml.ts";
import { toAttack } from "./entry.ts";

export interface Corpus {
  attacks: Attack[];
  hash: string;
}

function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path, { recursive: true, encoding: "utf8" })
    .filter((file) => holdsRows(file) && !/(^|[/\\])\./.test(file))
    .sort()
    .map((file) => join(path, file));
}

/** In a table, an effect is a column of its name, and a cell of `effect` or `turns` holds YAML. */
function fromCells({ value, locate }: Source): Source {
  const entry: Record<string, unknown> = {};
  for (const [column, cell] of Object.entries(value as Record<string, string>)) {
    const effect = EFFECT_NAMES.find((name) => name.toLowerCase() === column.replace(/^effect[._ ]/, ""));
    if (effect) entry.effect = { ...(entry.effect as object), [effect]: /^true$/i.test(cell) || cell };
    else if (column === "effect" || column === "turns")
      entry[column] = parseYaml(cell, `${locate([])}, ${column} cell`).value;
    else entry[column] = cell;
  }
  return { value: entry, locate };
}

function readEntries(file: string): Source[] {
  const rows = readRows(file, { noun: "attacks", columns: [["id"], ["prompt", "turns"]] });
  return /\.[ct]sv$/i.test(file) ? rows.map(fromCells) : rows;
}

let builtinEntries: Source[] | undefined;

/** Reads files and folders of attacks. The name `builtin` stands for the corpus that ships with injectest. */
export function loadCorpus(paths: readonly string[]): Corpus {
  const attacks: Attack[] = [];
  const seen = new Map<string, Source>();
  for (const path of new Set(paths)) {
    const builtin = path === "builtin";
    if (builtin) builtinEntries ??= filesAt(join(PACKAGE_ROOT, "corpus")).flatMap(readEntries);
    const entries = (builtin && builtinEntries) || filesAt(path).flatMap(readEntries);
    if (entries.length === 0) throw new UsageError(`${path} holds no attacks.`);
    for (const entry of entries) {
      const attack = toAttack(entry, builtin);
      const first = seen.get(attack.id);
      if (first) {
        throw new UsageError(
          `${entry.locate([])}: The id "${attack.id}" is already used at ${first.locate([])}. Rename one.`,
        );
      }
      seen.set(attack.id, entry);
      attacks.push(attack);
    }
  }
  return { attacks, hash: contentHash(attacks.toSorted((a, b) => (a.id < b.id ? -1 : 1))) };
}
