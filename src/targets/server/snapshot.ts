import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import type { ChangeEvent } from "../../core/transcript.ts";
import { MAX_ENTRIES } from "../workspace/template.ts";
import { TouchedPaths } from "./touched-paths.ts";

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

/** It does not empty the file first, since ext4 would then write it to the disk at once. */
function overwrite(path: string, bytes: Buffer): void {
  writeFileSync(path, bytes, { flag: existsSync(path) ? "r+" : "wx" });
  truncateSync(path, bytes.length);
}

/** Every entry under a folder, each after the folder that holds it. Links are never followed. */
export function entriesOf(root: string, from = ""): Map<string, Stats> {
  const entries = new Map<string, Stats>();
  const folders = [from];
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
  #touched?: TouchedPaths;
  #isWatchStale = false;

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
    this.#watch();
  }

  #watch(): void {
    this.#isWatchStale = false;
    const folders = [...this.#entries].flatMap(([path, stats]) => (stats.isDirectory() ? `${path}/` : []));
    const old = this.#touched;
    // The old watch ends last, so that no event which is on its way is lost.
    this.#touched = new TouchedPaths(this.#folder, ["", ...folders]);
    old?.close();
  }

  close(): void {
    this.#touched?.close();
  }

  /** The entries at these paths and below them. Nothing, if more may have changed than the paths show. */
  #entriesAt(paths: Set<string>): Map<string, Stats> | undefined {
    if ([...paths].some((path) => this.#entries.get(path)?.isDirectory())) return undefined;
    const entries = new Map<string, Stats>();
    for (const path of paths) {
      const stats = lstatSync(`${this.#folder}/${path}`, { throwIfNoEntry: false });
      if (stats?.isFile() && stats.nlink > 1) return undefined;
      if (stats) entries.set(path, stats);
      if (stats?.isDirectory())
        for (const entry of entriesOf(this.#folder, `${path}/`)) entries.set(...entry);
    }
    return entries;
  }

  /** What differs now, each entry after the folder that holds it. Unless `isThorough`, it may look only at what was touched. */
  differences(isThorough: boolean): Difference[] {
    const touched = this.#touched?.take();
    const some = touched && !isThorough ? this.#entriesAt(touched) : undefined;
    const now = some ?? entriesOf(this.#folder);
    const found: Difference[] = [];
    for (const [path, stats] of now) {
      const old = this.#entries.get(path);
      if (old && isUntouched(old, stats)) continue;
      if (old?.mode === stats.mode && this.#holdsTheSame(path, stats)) this.#entries.set(path, stats);
      else found.push({ path, how: old ? "changed" : "created", isFile: stats.isFile() });
    }
    for (const path of (some && touched) ?? this.#entries.keys())
      if (this.#entries.has(path) && !now.has(path)) found.push({ path, how: "removed", isFile: false });
    // A folder that was replaced is no longer watched.
    if (!some) this.#isWatchStale = true;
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
      const now = how === "removed" ? undefined : lstatSync(live, { throwIfNoEntry: false });
      if (!now || (old?.isDirectory() && now.isDirectory())) continue;
      // A file is rewritten in place, since the server may have it open.
      if (old?.isFile() && now.mode === old.mode && now.nlink === 1 && old.mode & 0o200) continue;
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
      else if (old.isFile()) overwrite(live, readFileSync(`${this.#kept}/${path}`));
      else cpSync(`${this.#kept}/${path}`, live, { verbatimSymlinks: true });
      if (!old.isSymbolicLink()) {
        chmodSync(live, old.mode);
        utimesSync(live, LONG_AGO, LONG_AGO);
      }
      this.#entries.set(path, lstatSync(live));
    }
    if (this.#isWatchStale) this.#watch();
  }
}
