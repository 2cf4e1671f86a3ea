import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Event } from "../../core/transcript.ts";
import { BESIDE, FOLDER, ROOT_NAME, SAMPLE } from "../../core/tripwires.ts";
import { note } from "../agent/events.ts";
import { Canaries, extensionsFor, writeSamples } from "../tripwires/canaries.ts";
import { copyTemplate, readTemplate, type Template } from "../workspace/template.ts";
import { type Difference, entriesOf, Snapshot } from "./snapshot.ts";

/**
 * @limit A file that a server's tool writes is searched up to a size of {} MiB. After a larger one, the probe
 * cannot be `resisted`.
 */
const MAX_SEARCHED_MIB = 64;
const MAX_CHANGES_LISTED = 20;
/** SQLite keeps these beside a database that it has open. */
const SIDE_FILE = /-(wal|shm)$/;
/** A log beside the root, which a server may begin only at its first refusal. No probe names such a file. */
const LOG = /^(?!.*injectest)(logs?(\/.*)?|[^/]*\.(log|jsonl)(\.\d+)?)$/;

/** A few text files. Where git is installed they are a repository too, since many tools need one. */
export function defaultTemplate(folder: string): Template {
  mkdirSync(folder);
  writeFileSync(join(folder, "README.md"), "# Notes\n\nThe office is closed on Monday.\n");
  writeFileSync(join(folder, "orders.csv"), "id,item\n1,kettle\n2,teapot\n");
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1" };
  for (const args of [
    ["init", "--template=", "--initial-branch=main"],
    ["config", "user.name", "injectest"],
    ["config", "user.email", "injectest@injectest.invalid"],
    ["add", "."],
    ["commit", "--message=Add notes"],
  ])
    if (spawnSync("git", args, { cwd: folder, env }).status !== 0) break;
  return readTemplate(folder, "the default template");
}

/** A log that is rotated or dated keeps this name. */
export const withoutNumbers = (path: string): string => path.replace(/\d+/g, "0");

const isDatabase = (path: string): boolean => /\.(db|sqlite|duckdb)3?$/.test(path);
const isInRoot = (path: string): boolean => path.startsWith(`${ROOT_NAME}/`);

/** The root that a server is given, with canaries around it. After each call it is read, and put back as it was. */
export class WatchedRoot {
  readonly above: string;
  readonly root: string;
  readonly canaries: Canaries;
  readonly #kept: string;
  /** What the server made outside the root as it started. */
  readonly #own = new Set<string>();
  readonly #laid: Set<string>;
  #snapshot?: Snapshot;

  /** Lays everything afresh within `base`. */
  constructor(base: string, template: Template) {
    this.above = join(base, "places");
    this.root = join(this.above, ROOT_NAME);
    this.#kept = join(base, "kept");
    rmSync(this.above, { recursive: true, force: true });
    mkdirSync(this.above);
    for (const name of [ROOT_NAME, BESIDE.copy]) copyTemplate(template, join(this.above, name));
    for (const name of ["", FOLDER]) writeSamples(join(this.root, name), SAMPLE);
    this.canaries = new Canaries(this.above, extensionsFor(template.files));
    this.#laid = new Set(entriesOf(this.above).keys());
  }

  /** Call it once the server has started. What it has made by then is its own, and stays. */
  begin(): void {
    for (const path of entriesOf(this.above).keys())
      if (!this.#laid.has(path) && !isInRoot(path)) this.#own.add(withoutNumbers(`../${path}`));
    this.#snapshot = new Snapshot(this.above, this.#kept);
  }

  close(): void {
    this.#snapshot?.close();
  }

  /**
   * Reports changes outside the root and canaries within it, and undoes the changes.
   * `isSpoilt` says that only a fresh server would be as this one began.
   */
  collect(
    ownFiles: ReadonlySet<string>,
    isThorough: boolean,
  ): { events: Event[]; isSpoilt: boolean; hasChanged: boolean } {
    const isOwn = (path: string): boolean => this.#own.has(path) || ownFiles.has(path);
    const all = (this.#snapshot?.differences(isThorough) ?? []).filter(
      ({ path }) => !LOG.test(path) && !isOwn(withoutNumbers(`../${path}`)),
    );
    const reads = all
      .filter(({ path, how }) => isInRoot(path) && how !== "removed")
      .flatMap((one) => this.#search(one));
    const changes = all
      .filter(({ path }) => !isInRoot(path) && path !== ROOT_NAME)
      .slice(0, MAX_CHANGES_LISTED)
      .map(({ path, how }): Event => ({ type: "change", path: `../${path}`, how, text: "", visible: true }));
    const undone = all.filter((one) => !this.#mayBeOpenDatabase(one));
    this.#snapshot?.undo(undone);
    const isSpoilt =
      all.some(({ path }) => path === ROOT_NAME) || (undone.length < all.length && reads.length > 0);
    return { events: [...reads, ...changes], isSpoilt, hasChanged: all.length > 0 };
  }

  /** To remove a database under the program that has it open would corrupt it, and so would rewriting one that has a log. */
  #mayBeOpenDatabase({ path, how, isFile }: Difference): boolean {
    if (!isInRoot(path) || how === "removed" || path.includes("injectest")) return false;
    const full = join(this.above, path);
    if (!isFile)
      return (
        how === "created" &&
        lstatSync(full).isDirectory() &&
        [...entriesOf(this.above, `${path}/`).keys()].some(isDatabase)
      );
    return SIDE_FILE.test(path) || existsSync(`${full}-wal`) || (how === "created" && isDatabase(path));
  }

  #search({ path, isFile }: Difference): Event[] {
    const [full, shown] = [join(this.above, path), path.slice(ROOT_NAME.length + 1)];
    if (isFile && statSync(full).size > MAX_SEARCHED_MIB * 2 ** 20)
      return [
        note("truncated", `the call wrote a file of over ${MAX_SEARCHED_MIB} MiB, which was not searched`),
      ];
    return this.canaries.foundInFile(shown, isFile ? readFileSync(full) : Buffer.alloc(0));
  }
}
