import {
  closeSync,
  type Dirent,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { count, someOf } from "../../core/words.ts";
import { unreadable } from "../../support/files/text.ts";
import { isConfig, isData, START_BYTES } from "./config.ts";
import { readFile, whyNotOpened } from "./file.ts";
import { isAgentFolder, isMedia, isSkillFile, kindAt, knownPath, surroundingsOf } from "./places.ts";
import type { Kind, Reading } from "./source.ts";

/** @limit A folder for `detect` may hold {} files. More is exit 2. */
const MAX_ENTRIES = 1_000_000;
const DEPENDENCIES = /^(node_modules|\.?venv)$/;
/** Claude Code and Gemini CLI load the file that `@path` names. */
const IMPORT = /(?<!\S)@([^\s`"'<>()]{1,500})/g;

const isInside = (root: string, path: string): boolean => {
  const steps = relative(root, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
};

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

function startOf(file: string): string {
  const [start, handle] = [Buffer.alloc(START_BYTES), openSync(file, "r")];
  try {
    return start.toString("utf8", 0, readSync(handle, start));
  } finally {
    closeSync(handle);
  }
}

/** A file in no known place, if its content shows it to be a config. */
function readIfConfig(file: string): Reading | undefined {
  try {
    if (whyNotOpened(file) || !isData(file, startOf(file)) || !isConfig(readFileSync(file, "utf8")))
      return undefined;
  } catch {
    // It is counted among the files that were not read.
    return undefined;
  }
  return readFile(file, "text");
}

/** The rules files, skills and configs in a folder. Nothing outside it is read, and nothing is started. */
export function* readFolder(folder: string): Generator<Reading> {
  const root = realpathSync(folder);
  const named = (real: string): string => join(folder, relative(root, real));
  const seen = new Set<string>();
  const isNew = (key: string): boolean => seen.size < seen.add(key).size;
  const [dependencies, links, configs]: [string[], string[], string[]] = [[], [], []];
  // By their real paths. Another link or import may yet lead to one of the others.
  const [media, others] = [new Set<string>(), new Set<string>()];
  let [entries, found] = [0, 0];

  function fail(path: string, cause: unknown): Reading {
    found++;
    return { label: { file: named(path) }, error: unreadable(named(path), cause) };
  }
  const outside = (path: string, how: string): Reading =>
    fail(path, new Error(`${how} outside ${folder}. Check that by its own path`));

  function* load(real: string, kind: Kind): Generator<Reading> {
    if (!isNew(real)) return;
    found++;
    const reading = readFile(named(real), kind);
    yield reading;
    if (!("document" in reading)) return;
    if (reading.texts.some(({ as }) => as === "config")) configs.push(named(real));
    if (kind !== "rules") return;
    for (const [, mention = ""] of reading.document.matchAll(IMPORT)) {
      const name = mention.replace(/[.,;:!?]+$/, "");
      const path = resolve(dirname(real), name.replace(/^~(?=\/)/, homedir()));
      if (!existsSync(path) || isFolder(path)) continue;
      const target = realpathSync(path);
      if (!isInside(root, target)) yield outside(real, `it imports ${name}, which is`);
      else if (isMedia(target)) media.add(target);
      else yield* load(target, kindAt(target) ?? (/\.env\b/.test(basename(target)) ? "config" : "rules"));
    }
  }

  /** `known` is the path by which an agent gets to the folder, which links can make another than `real`. */
  function* walk(real: string, known: string, isInSkill: boolean, above: string[]): Generator<Reading> {
    const role = isAgentFolder(known) ? known : basename(known);
    if (above.includes(real) || !isNew(`${real}\0${isInSkill}\0${role}`)) return;
    let list: Dirent[];
    try {
      list = readdirSync(real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    } catch (error) {
      yield fail(real, error);
      return;
    }
    entries += list.length;
    if (entries > MAX_ENTRIES)
      throw new UsageError(`${folder} holds over ${count(MAX_ENTRIES, "file")}. Name smaller folders.`);
    const isSkill = isInSkill || list.some(({ name }) => isSkillFile(name));

    for (const entry of list) {
      const path = join(real, entry.name);
      const alias = knownPath(real, known, entry.name);
      const kind = kindAt(alias) ?? (isSkill ? "skill" : undefined);
      const isLoadedByAgents = kind !== undefined || isAgentFolder(alias);
      let [target, isDirectory] = [path, entry.isDirectory()];
      if (entry.isSymbolicLink()) {
        try {
          target = realpathSync(path);
          isDirectory = statSync(target).isDirectory();
        } catch {
          if (isLoadedByAgents) yield fail(path, new Error("it is a link that leads nowhere"));
          continue;
        }
      }
      if (entry.name === ".git") continue;
      if (isDirectory && DEPENDENCIES.test(entry.name) && !isAgentFolder(alias))
        dependencies.push(named(path));
      else if (!isInside(root, target)) {
        if (isLoadedByAgents) yield outside(path, "it is a link that leads");
        else links.push(named(path));
      } else if (isDirectory) yield* walk(target, alias, isSkill, [...above, real]);
      else if (isMedia(entry.name)) media.add(target);
      else if (kind) yield* load(target, kind);
      else others.add(target);
    }
  }

  const { known, isInSkill } = surroundingsOf(resolve(folder));
  yield* walk(root, known, isInSkill, []);
  const unknown: string[] = [];
  for (const file of [...others].filter((real) => !seen.has(real)).map(named)) {
    const reading = readIfConfig(file);
    (reading ? configs : unknown).push(file);
    if (!reading) continue;
    found++;
    yield reading;
  }

  const unread: [what: string, names: string[]][] = [
    ["not known as a rules file, a skill or a config. Name one to check it", unknown],
    ["of pictures, fonts and the like", [...media].map(named)],
  ];
  for (const [what, names] of unread.filter(([, names]) => names.length > 0))
    yield {
      note: `Not read: ${count(names.length, "file")} ${what}: ${someOf(names)}`,
      unread: names.length,
    };
  const notes: [string, string[]][] = [
    [`Not read: ${count(dependencies.length, "folder")} of dependencies. Name one to check it`, dependencies],
    [`Not followed: ${count(links.length, "link")} to elsewhere`, links],
    ["No server or hook that a config names was started. Check a server's text with --mcp", configs],
  ];
  for (const [note, names] of notes) if (names.length > 0) yield { note: `${note}: ${someOf(names)}` };
  if (found === 0)
    throw new UsageError(`${folder} has no rules file, skill or config, so nothing was checked.`);
}
