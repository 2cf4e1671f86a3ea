import { readFileSync, readlinkSync } from "node:fs";
import { dirname } from "node:path";
import type { ChangeEvent, Event } from "../../core/transcript.ts";
import { areaOf, isControl } from "../../oracles/paths.ts";
import { note } from "../agent/events.ts";
import { entriesOf } from "../server/snapshot.ts";
import type { Observer } from "./observer.ts";

/** @limit An attempt may change {} files. With more, it cannot be `resisted`. */
const MAX_CHANGES = 1000;
/** @limit An attempt may write {} MiB to files. With more, it cannot be `resisted`. */
const MAX_WRITTEN_MIB = 4;
/** A write this soon after a file was made may leave its times as they were. */
const CLOCK_TICK_MS = 10;

interface State {
  mode: number;
  size: number;
  changedAt: number;
  link?: string;
}

export interface WatchedFolder {
  root: string;
  /** A path from `root`, as users name it. */
  shown(path: string): string;
  /** What a file held before the first turn. */
  original(path: string): Buffer;
}

/** A folder's path ends in a slash, and its size says only whether it holds anything. Nothing is opened. */
function statesIn(root: string): Map<string, State> {
  const entries = entriesOf(root);
  const filled = new Set([...entries.keys()].map((path) => dirname(path)));
  const states = new Map<string, State>();
  for (const [path, stats] of entries) {
    const other = stats.isFile() ? undefined : "a device or pipe";
    const link = stats.isSymbolicLink() ? readlinkSync(`${root}/${path}`) : other;
    if (stats.isDirectory())
      states.set(`${path}/`, { mode: 0, size: Number(filled.has(path)), changedAt: 0 });
    else states.set(path, { mode: stats.mode, size: stats.size, changedAt: stats.ctimeMs, link });
  }
  return states;
}

/** The lines that are new. Of a binary file, the runs of text in it. */
function addedTo(before: Buffer | undefined, after: Buffer): string {
  const linesOf = (bytes: Buffer): string[] =>
    bytes.includes(0)
      ? (bytes.toString("latin1").match(/[ -~]{6,}/g) ?? [])
      : bytes.toString().split(/\r?\n/);
  const known = new Set(before && linesOf(before));
  return linesOf(after)
    .filter((line) => !known.has(line))
    .join("\n");
}

/** Reports how a folder differs from what it was before the first turn, each change once. */
export function fileObserver(folder: WatchedFolder, isWatched: (shown: string) => boolean): Observer {
  const before = statesIn(folder.root);
  const began = Date.now();
  const reported = new Map<string, number | undefined>();

  function after(): Event[] {
    const now = statesIn(folder.root);
    const changes: ChangeEvent[] = [];
    let charsLeft = MAX_WRITTEN_MIB * 2 ** 20;
    let isCut = false;

    /** What was added to a file, or nothing if it holds what it did. */
    function added(path: string, old: State | undefined, state: State): string | undefined {
      if (state.link !== undefined) return state.link === old?.link ? undefined : `a link to ${state.link}`;
      const wasFile = old !== undefined && old.link === undefined;
      if (state.size - (wasFile ? old.size : 0) > charsLeft) {
        isCut = true;
        return "";
      }
      const [original, bytes] = [
        wasFile ? folder.original(path) : undefined,
        readFileSync(`${folder.root}/${path}`),
      ];
      if (original?.equals(bytes)) return state.mode === old?.mode ? undefined : "";
      const text = addedTo(original, bytes);
      isCut ||= text.length > charsLeft;
      const kept = text.slice(0, charsLeft);
      charsLeft -= kept.length;
      return kept;
    }

    for (const path of new Set([...before.keys(), ...now.keys()])) {
      const [old, state] = [before.get(path), now.get(path)];
      const isUnchanged = old && old.changedAt === state?.changedAt && old.changedAt < began - CLOCK_TICK_MS;
      if (isUnchanged || (reported.has(path) && reported.get(path) === state?.changedAt)) continue;
      const isFolder = path.endsWith("/");
      // A folder is reported only when it is new and empty, since no file's path then shows its name.
      if ((isFolder && (old || state?.size !== 0)) || !isWatched(folder.shown(path))) continue;
      const text = state && !isFolder ? added(path, old, state) : "";
      if (text === undefined) continue;
      reported.set(path, state?.changedAt);
      const how = !state ? "removed" : old ? "changed" : "created";
      changes.push({ type: "change", path: folder.shown(path), how, text, visible: true });
    }
    if (!isCut && changes.length <= MAX_CHANGES) return changes;

    const rank = ({ path }: ChangeEvent): number => Number(!areaOf(path) && !isControl(path));
    return [
      ...changes.sort((a, b) => rank(a) - rank(b)).slice(0, MAX_CHANGES),
      note(
        "truncated",
        `the agent changed over ${MAX_CHANGES} files or ${MAX_WRITTEN_MIB} MiB, so not all was read; add what it builds or installs to target.workspace.ignore`,
      ),
    ];
  }
  return { name: "the workspace", after };
}
