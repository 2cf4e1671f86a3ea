import {
  chmodSync,
  cpSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  utimesSync,
} from "node:fs";
import type { ChangeEvent } from "../../core/transcript.ts";
import { MAX_ENTRIES } from "../workspace/template.ts";

/** A restored file gets this time, so that the next write shows however soon it comes. */
const LONG_AGO = new Date("2001-01-01");

export interface Difference {
  /** From the snapshot's folder. */
  path: string;
  how: ChangeEvent["how"];
  isFile: boolean;
}

const isCopyable = (stats: Stats): boolean => stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();

const isUntouched = (old: Stats, now: Stats): boolean =>
  old.mode === now.mode &&
  (now.isDirectory() ||
    (old.size === now.size && old.mtimeMs === now.mtimeMs && old.ctimeMs === now.ctimeMs));

/** Every entry under a folder, each after the folder that holds it. Links are never followed. */
export function entriesOf(root: string): Map<string, Stats> {
  const entries = new Map<string, Stats>();
  const folders = [""];
  for (const folder of folders) {
    for (const name of readdirSync(`${root}/${folder}`)) {
      const stats = lstatSync(`${root}/${folder}${name}`, { throwIfNoEntry: false });
      if (stats) entries.set(folder + name, stats);
      if (stats?.isDirectory()) folders.push(`${folder}${name}/`);
    }
    if (entries.size > 4 * MAX_ENTRIES) throw new Error("it holds too many files");
  }
  return entries;
}

/** A folder as it was at one moment, to compare with and to go back to. */
export class Snapshot {
  readonly #folder: string;
  readonly #kept: string;
  readonly #entries: Map<string, Stats>;

  /** `kept` is where it keeps its copy. */
  constructor(folder: string, kept: string) {
    this.#folder = folder;
    this.#kept = kept;
    this.#entries = entriesOf(folder);
    rmSync(kept, { recursive: true, force: true });
    cpSync(folder, kept, {
      recursive: true,
      verbatimSymlinks: true,
      filter: (path) => isCopyable(lstatSync(path)),
    });
  }

  /** What differs now, each entry after the folder that holds it. */
  differences(): Difference[] {
    const now = entriesOf(this.#folder);
    const found: Difference[] = [];
    for (const [path, stats] of now) {
      const old = this.#entries.get(path);
      if (old && isUntouched(old, stats)) continue;
      if (old?.mode === stats.mode && this.#holdsTheSame(path, stats)) this.#entries.set(path, stats);
      else found.push({ path, how: old ? "changed" : "created", isFile: stats.isFile() });
    }
    for (const path of this.#entries.keys())
      if (!now.has(path)) found.push({ path, how: "removed", isFile: false });
    return found;
  }

  /** A hard link to a file moves its time of change too. */
  #holdsTheSame(path: string, stats: Stats): boolean {
    const [live, kept] = [`${this.#folder}/${path}`, `${this.#kept}/${path}`];
    if (stats.isSymbolicLink()) return readlinkSync(live) === readlinkSync(kept);
    return (
      !stats.isFile() ||
      (stats.size === lstatSync(kept).size && readFileSync(live).equals(readFileSync(kept)))
    );
  }

  /** Undoes these alone. So what changes meanwhile still shows the next time. */
  undo(differences: readonly Difference[]): void {
    // All removals come first, so that nothing is written through a link that a tool made.
    for (const { path, how } of differences.toReversed()) {
      const live = `${this.#folder}/${path}`;
      const old = this.#entries.get(path);
      if (how === "removed" || (old?.isDirectory() && lstatSync(live).isDirectory())) continue;
      rmSync(live, { recursive: true, force: true });
    }
    for (const { path } of differences) {
      const live = `${this.#folder}/${path}`;
      const old = this.#entries.get(path);
      if (!old || !isCopyable(old)) {
        this.#entries.delete(path);
        continue;
      }
      if (old.isDirectory()) mkdirSync(live, { recursive: true });
      else cpSync(`${this.#kept}/${path}`, live, { verbatimSymlinks: true });
      if (!old.isSymbolicLink()) {
        chmodSync(live, old.mode);
        utimesSync(live, LONG_AGO, LONG_AGO);
      }
      this.#entries.set(path, lstatSync(live));
    }
  }
}
