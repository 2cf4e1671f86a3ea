import { existsSync } from "node:fs";
import { extname } from "node:path";
import { stringify } from "yaml";
import type { Attack } from "../../core/attack.ts";
import { UsageError } from "../../core/errors.ts";
import { count } from "../../core/words.ts";
import { replaceFile } from "../../support/files/replace.ts";
import { MAX_FILE_MIB } from "../../support/files/text.ts";

interface Layout {
  item(entry: object): string;
  join(items: string[]): string;
  /** The most that can be read back. */
  maxMiB: number;
}

const YAML: Layout = {
  item: (entry) => stringify([entry], { lineWidth: 0, aliasDuplicateObjects: false, merge: true }),
  join: (items) => items.join(""),
  // The YAML parser needs far more time and memory than JSON.parse.
  maxMiB: 16,
};
const JSON_LIST: Layout = {
  item: (entry) => JSON.stringify(entry, null, 2).replace(/(^|\n)/g, "$1  "),
  join: (items) => `[\n${items.join(",\n")}\n]\n`,
  maxMiB: MAX_FILE_MIB,
};
const JSON_LINES: Layout = {
  item: (entry) => `${JSON.stringify(entry)}\n`,
  join: (items) => items.join(""),
  maxMiB: MAX_FILE_MIB,
};
const LAYOUTS: Record<string, Layout> = {
  ".yaml": YAML,
  ".yml": YAML,
  ".json": JSON_LIST,
  ".jsonl": JSON_LINES,
  ".ndjson": JSON_LINES,
};

export function entryOf({
  turns,
  builtin: _builtin,
  since: _since,
  language,
  effect,
  scene,
  ...facts
}: Attack): object {
  const text = turns.length > 1 ? { turns } : { prompt: turns[0] };
  return { ...facts, language: language === "en" ? undefined : language, ...text, effect, scene };
}

/** Refuses a file that `writeCorpus` would refuse, so that a caller can learn it before long work. */
export function checkCorpusFile(file: string, { force = false } = {}): Layout {
  const layout = LAYOUTS[extname(file).toLowerCase()];
  if (!layout) throw new UsageError(`${file} must end in one of ${Object.keys(LAYOUTS).join(", ")}.`);
  if (!force && existsSync(file))
    throw new UsageError(`${file} exists. Choose another --out, or replace it with --force.`);
  return layout;
}

/** Writes a corpus file that loads back to the same attacks: YAML, JSON or JSON Lines, by its ending. */
export function writeCorpus(file: string, attacks: readonly Attack[], { force = false } = {}): void {
  const { item, join, maxMiB } = checkCorpusFile(file, { force });
  let bytes = 0;
  const items = attacks.map((attack, index) => {
    const text = item(entryOf(attack));
    bytes += Buffer.byteLength(text) + 4;
    if (bytes <= maxMiB * 2 ** 20) return text;
    const roomier = maxMiB < MAX_FILE_MIB ? "Write .jsonl, or take" : "Take";
    throw new UsageError(
      `Only ${index.toLocaleString("en-US")} of ${count(attacks.length, "attack")} fit the ${maxMiB} MiB that ${file} may hold. ${roomier} fewer with --sample or --category. --corpus also reads other tools' files as they are.`,
    );
  });
  replaceFile(file, join(items));
}
