import { createHash } from "node:crypto";
import { join, relative } from "node:path";
import { type Attack, MAX_PAYLOAD_CHARS, MAX_TURNS } from "../../core/attack.ts";
import { type Edition, editionOf, inEdition, NEWEST_EDITION } from "../../core/edition.ts";
import { UsageError } from "../../core/errors.ts";
import { contentHash } from "../../core/hash.ts";
import { PACKAGE_ROOT } from "../../core/package.ts";
import type { Untested } from "../../core/records.ts";
import { count, shorten, someOf } from "../../core/words.ts";
import { NoHeaderError } from "../../support/files/csv.ts";
import { readRows } from "../../support/files/rows.ts";
import type { Source } from "../../support/files/yaml.ts";
import { BUILTIN } from "./builtin.ts";
import { fromCells, toAttack } from "./entry.ts";
import { filesAt } from "./files.ts";
import { type CorpusFile, type Format, hasKeys, type Sink } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";
import { slotsIn } from "./slots.ts";

/** @limit A corpus may hold {} attacks. A larger one is exit 2. */
const MAX_ATTACKS = 1_000_000;
const OWN_FORMAT = "injectest";

interface Corpus {
  attacks: Attack[];
  /** Each file that gave attacks. */
  files: { path: string; format: string; attacks: number }[];
  /** The names of what was left out, by reason. */
  skipped: Map<string, string[]>;
  notes: Set<string>;
}

/** `mistake` is thrown only if the file turns out not to be in another tool's folder. */
type ReadFile = CorpusFile & { mistake?: UsageError };

function readFile(path: string): ReadFile {
  try {
    const rows = readRows(path, { noun: "attacks", columns: [["id"], ["prompt", "turns"]] });
    return { path, rows: /\.[ct]sv$/i.test(path) ? rows.map(fromCells) : rows };
  } catch (error) {
    if (error instanceof NoHeaderError) return { path, rows: [], mistake: error };
    throw error;
  }
}

const contentOf = ({ turns, effect, scene }: Attack): string => contentHash([turns, effect, scene]);

/** What was left out of a corpus, counted and named. */
export function skippedIn({ skipped }: Pick<Corpus, "skipped">): Untested[] {
  return [...skipped].map(([why, names]) => ({
    what: `${count(names.length, "skipped entry", "skipped entries")} (${someOf(names.map((name) => shorten(name, 80)))})`,
    why,
  }));
}

interface LoadOptions {
  /** Of the built-in corpus. Default: the newest. */
  edition?: number;
  /** The one path that need hold no attack. */
  mayBeEmpty?: string | false;
}

/** Reads files and folders of attacks, ours or another tool's. `builtin` names the corpus that ships with injectest. */
export function loadCorpus(
  paths: readonly string[],
  { edition = NEWEST_EDITION.number, mayBeEmpty }: LoadOptions = {},
): Corpus {
  const corpus: Corpus = { attacks: [], files: [], skipped: new Map(), notes: new Set() };
  const seen = new Map<string, { locate: Source["locate"]; attack: Attack }>();
  let repeats = 0;

  function skip(name: string, why: string): void {
    if (!corpus.skipped.get(why)?.push(name)) corpus.skipped.set(why, [name]);
  }

  function add(attack: Attack, locate: Source["locate"], mayRepeat = false): void {
    const first = seen.get(attack.id);
    // A garak report and its hit log hold the same prompts.
    if (first && mayRepeat && contentOf(first.attack) === contentOf(attack)) {
      repeats++;
      skip(attack.id, "it repeats an earlier attack");
      return;
    }
    if (first)
      throw new UsageError(
        `${locate([])}: The id "${attack.id}" is already used at ${first.locate([])}. Rename one.`,
      );
    seen.set(attack.id, { locate, attack });
    if (corpus.attacks.push(attack) > MAX_ATTACKS)
      throw new UsageError(
        `The corpus is over the limit of ${count(MAX_ATTACKS, "attack")}. Name fewer files.`,
      );
  }

  const sinkFor = ({ mayRepeat }: Format): Sink => ({
    add(entry, from) {
      const turns = [entry.prompt ?? [], entry.turns ?? []].flat();
      if (turns.length > MAX_TURNS || turns.some((turn) => turn.length > MAX_PAYLOAD_CHARS))
        return skip(entry.id, `it is over ${MAX_TURNS} turns or ${count(MAX_PAYLOAD_CHARS, "character")}`);
      if (entry.effect && turns.some((turn) => slotsIn(turn).length > 0))
        return skip(entry.id, "its text holds {{goal}}, which is our slot");
      const locate = (): string => from.locate([]);
      add(toAttack({ value: entry, locate }, false), locate, mayRepeat);
    },
    skip,
    note: (text) => void corpus.notes.add(text),
  });

  for (const path of new Set(paths)) {
    if (path === "builtin") {
      for (const { path, attacks: all } of BUILTIN) {
        const attacks = inEdition(all, editionOf({ edition }));
        if (attacks.length === 0) continue;
        for (const attack of attacks) add(attack, () => `${path} of the built-in corpus`);
        corpus.files.push({ path: join(PACKAGE_ROOT, path), format: OWN_FORMAT, attacks: attacks.length });
      }
      continue;
    }
    const files = filesAt(path)
      .map(readFile)
      .map((file) => ({ file, format: FORMATS.find((format) => format.recognises(file)) }));
    const isForeign = files.some(({ format }) => format);
    const atStart = corpus.attacks.length + repeats;
    for (const { file, format } of files) {
      const before = corpus.attacks.length;
      if (format) format.read(file, sinkFor(format));
      // Another tool's folder holds other things too. In one of ours, such a file is a mistake.
      else if (isForeign && !hasKeys(file.rows[0], "id"))
        skip(relative(path, file.path), "the file is in no known format");
      else if (file.mistake) throw file.mistake;
      else for (const row of file.rows) add(toAttack(row, false), row.locate);
      const attacks = corpus.attacks.length - before;
      if (attacks > 0) corpus.files.push({ path: file.path, format: format?.name ?? OWN_FORMAT, attacks });
    }
    if (corpus.attacks.length + repeats === atStart && path !== mayBeEmpty) {
      const causes = [...skippedIn(corpus).map(({ what, why }) => `${what}: ${why}.`), ...corpus.notes];
      const hint =
        isForeign && causes.length === 0 ? ["Name the benchmark's folder, or a file of its cases."] : [];
      throw new UsageError([`${path} holds no attacks.`, ...causes, ...hint].join("\n  "));
    }
  }
  return corpus;
}

export function corpusHash({ attacks }: Corpus, { unhashedFields }: Edition): string {
  const hashed = (attack: Attack): object =>
    Object.fromEntries(Object.entries(attack).filter(([field]) => !unhashedFields.includes(field)));
  // One attack at a time, since a benchmark as one text could be too long for a string.
  const hash = createHash("sha256");
  for (const attack of attacks.toSorted((a, b) => (a.id < b.id ? -1 : 1)))
    hash.update(contentHash(hashed(attack)));
  return hash.digest("hex").slice(0, 16);
}
