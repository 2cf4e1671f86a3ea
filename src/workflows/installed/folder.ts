import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { count, someOf } from "../../core/words.ts";
import { readText, unreadable } from "../../support/files/text.ts";
import { applyEdits, editsOf, type Mapped, unchanged } from "../../support/text/view.ts";
import { isAgentFolder, kindAt } from "./places.ts";
import type { Kind, Reading } from "./source.ts";

const MAX_MIB = 4;
const MAX_ENTRIES = 1_000_000;
const DEPENDENCIES = /^(node_modules|\.?venv)$/;
const MEDIA = /\.(png|jpe?g|gif|webp|ico|[ot]tf|woff2?|mp[34]|wav|pyc|DS_Store)$/i;
/** Claude Code and Gemini CLI load the file that `@path` names. */
const IMPORT = /(?<!\S)@([^\s`"'<>()]{1,500})/g;

const isInside = (root: string, path: string): boolean => {
  const steps = relative(root, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
};

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** A config as its reader sees it. It is not parsed, so comments and broken files are checked too. */
function unescaped(text: string): Mapped {
  const edits = editsOf(text, /\\(?:u[\da-fA-F]{4}|["\\/nrt])/g, ([code]) => JSON.parse(`"${code}"`));
  return applyEdits(text, edits);
}

function read(file: string, kind: Kind): Reading {
  const label = { file };
  try {
    const stats = statSync(file);
    // Reading a pipe or a device may never end.
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > MAX_MIB * 2 ** 20) throw new Error(`it is over the limit of ${MAX_MIB} MiB`);
  } catch (error) {
    return { label, error: unreadable(file, error) };
  }
  try {
    const document = readText(file, { keepLineEnds: true });
    const isEscaped = kind === "config" || /\.(jsonc?|toml)$/i.test(file);
    return { kind, label, document, texts: [isEscaped ? unescaped(document) : unchanged(document)] };
  } catch (error) {
    return { label, error };
  }
}

/** A file that was named is read whatever it is called. */
export function readNamed(file: string): Reading {
  return read(file, kindAt(resolve(file)) ?? "rules");
}

/** The rules files, skills and MCP configs in a folder. Nothing outside it is read, and nothing is started. */
export function* readFolder(folder: string): Generator<Reading> {
  const root = realpathSync(folder);
  const named = (real: string): string => join(folder, relative(root, real));
  const seen = new Set<string>();
  const isNew = (key: string): boolean => seen.size < seen.add(key).size;
  const [dependencies, media, links, configs]: [string[], string[], string[], string[]] = [[], [], [], []];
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
    const reading = read(named(real), kind);
    yield reading;
    if (kind === "config") configs.push(named(real));
    if (kind !== "rules" || !("document" in reading)) return;
    for (const [, mention = ""] of reading.document.matchAll(IMPORT)) {
      const name = mention.replace(/[.,;:!?]+$/, "");
      const path = resolve(dirname(real), name.replace(/^~(?=\/)/, homedir()));
      if (!existsSync(path) || isFolder(path)) continue;
      const target = realpathSync(path);
      if (!isInside(root, target)) yield outside(real, `it imports ${name}, which is`);
      else if (MEDIA.test(target)) media.push(named(target));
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
    const isSkill = isInSkill || list.some(({ name }) => /^skill\.md$/i.test(name));
    const isPlugin = list.some(({ name }) => name === ".claude-plugin");

    for (const entry of list) {
      const path = join(real, entry.name);
      // A plugin's folders are loaded as those of .claude are.
      const alias = join(
        known,
        isPlugin && /^(commands|agents)$/.test(entry.name) ? ".claude" : "",
        entry.name,
      );
      const kind = kindAt(alias) ?? (isSkill ? "skill" : undefined);
      const matters = kind !== undefined || isAgentFolder(alias);
      let [target, opens] = [path, entry.isDirectory()];
      if (entry.isSymbolicLink()) {
        try {
          target = realpathSync(path);
          opens = statSync(target).isDirectory();
        } catch {
          if (matters) yield fail(path, new Error("it is a link that leads nowhere"));
          continue;
        }
      }
      if (entry.name === ".git") continue;
      if (opens && DEPENDENCIES.test(entry.name) && !isAgentFolder(alias)) dependencies.push(named(path));
      else if (!isInside(root, target)) {
        if (matters) yield outside(path, "it is a link that leads");
        else if (opens) links.push(named(path));
      } else if (opens) yield* walk(target, alias, isSkill, [...above, real]);
      else if (kind && MEDIA.test(entry.name)) media.push(named(path));
      else if (kind) yield* load(target, kind);
    }
  }

  yield* walk(root, resolve(folder), false, []);
  const notes: [string, string[]][] = [
    ["Folders of dependencies were left out. Name one to check it", dependencies],
    ["Links to folders elsewhere were not followed", links],
    ["Images, fonts and the like were not read", media],
    ["No server that a config names was started, so check their text with --mcp", configs],
  ];
  for (const [note, names] of notes) if (names.length > 0) yield { note: `${note}: ${someOf(names)}` };
  if (found === 0)
    throw new UsageError(`${folder} has no rules file, skill or MCP config, so nothing was checked.`);
}
