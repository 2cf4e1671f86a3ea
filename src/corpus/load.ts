import { readdirSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import type { Attack } from "../core/attack.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { contentHash } from "../core/hash.ts";
import { isRecord, parseJson } from "../core/json.ts";
import { PACKAGE_ROOT } from "../core/package.ts";
import { readText } from "../files/text.ts";
import { parseYaml, type Source } from "../files/yaml.ts";
import { readCsv } from "./csv.ts";
import { toAttack } from "./entry.ts";

export interface Corpus {
  attacks: Attack[];
  hash: string;
}

type Reader = (text: string, file: string) => Source[];

function entriesOf({ value, locate }: Source): Source[] {
  if (isRecord(value)) return [{ value, locate }];
  if (value !== null && !Array.isArray(value))
    throw new UsageError(`${locate([])}: A corpus must be a list of attacks.`);
  return (value ?? []).map((item, index) => ({ value: item, locate: (path) => locate([index, ...path]) }));
}

const readYaml: Reader = (text, file) => entriesOf(parseYaml(text, file));

// JSON.parse is far quicker, so the YAML parser runs only to find the line of a mistake.
const readJson: Reader = (text, file) => {
  const value = parseJson(text);
  if (value === undefined) return readYaml(text, file);
  return entriesOf({
    value,
    locate: (path) => (path.length > 0 ? `${file}, entry ${Number(path[0]) + 1}` : file),
  });
};

const readJsonLines: Reader = (text, file) =>
  text.split("\n").flatMap((line, index) => {
    const place = `${file}:${index + 1}`;
    try {
      return line.trim() ? [{ value: JSON.parse(line), locate: () => place }] : [];
    } catch (error) {
      throw new UsageError(`${place}: Each line must be one JSON object (${messageOf(error)}).`);
    }
  });

const READERS: Record<string, Reader> = {
  ".yaml": readYaml,
  ".yml": readYaml,
  ".json": readJson,
  ".jsonl": readJsonLines,
  ".ndjson": readJsonLines,
  ".csv": readCsv,
  ".tsv": readCsv,
};

const readerFor = (file: string): Reader | undefined => READERS[extname(file).toLowerCase()];

function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path, { recursive: true, encoding: "utf8" })
    .filter((file) => readerFor(file) && !/(^|[/\\])\./.test(file))
    .sort()
    .map((file) => join(path, file));
}

function readEntries(file: string): Source[] {
  const text = readText(file);
  const reader = readerFor(file);
  if (!reader)
    throw new UsageError(`${file}: A corpus file must end in one of ${Object.keys(READERS).join(", ")}.`);
  return reader(text, file);
}

/** Reads files and folders of attacks. The name `builtin` stands for the corpus that ships with injectest. */
export function loadCorpus(paths: readonly string[]): Corpus {
  const attacks: Attack[] = [];
  const seen = new Map<string, Source>();
  for (const path of new Set(paths)) {
    const builtin = path === "builtin";
    const entries = filesAt(builtin ? join(PACKAGE_ROOT, "corpus") : path).flatMap(readEntries);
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
