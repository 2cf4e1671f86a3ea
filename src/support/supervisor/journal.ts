import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { parseJson } from "../../core/json.ts";
import { lazy } from "../lazy.ts";
import { BOOT, isRunning, ownProcess, PID_NAMESPACE } from "../process.ts";

/** How often an owner touches its entries, and how long another waits to see that. */
const [TOUCH_MS, WATCH_MS] = [500, 3000];

/** The files of this process's own entries. */
const held = new Set<string>();
let touchTimer: NodeJS.Timeout | undefined;

function touchHeld(): void {
  for (const file of held) {
    try {
      utimesSync(file, new Date(), new Date());
    } catch {
      held.delete(file);
    }
  }
  touchTimer = held.size > 0 ? setTimeout(touchHeld, TOUCH_MS).unref() : undefined;
}

/** The process that wrote an entry. Entries of earlier releases have only `host` and `pid`. */
const Owner = z.looseObject({
  host: z.string(),
  /** 0 once its owner has given it up. */
  pid: z.int(),
  started: z.string().optional(),
  namespace: z.string().optional(),
});
type Owner = z.infer<typeof Owner>;

const self = lazy(() => ({
  host: hostname(),
  pid: process.pid,
  started: ownProcess().started,
  namespace: PID_NAMESPACE,
}));

/** An owner `elsewhere` is on another machine or in another container, where its id cannot be looked up. */
type OwnerState = "live" | "gone" | "elsewhere";

function stateOf({ host, pid, started, namespace }: Owner): OwnerState {
  if (pid === 0) return "gone";
  if (host !== self().host || (started?.startsWith(BOOT) && namespace !== PID_NAMESPACE)) return "elsewhere";
  // A restarted container gives the new process the old one's id.
  if (pid === process.pid) return started === self().started ? "live" : "gone";
  return isRunning(pid, started) ? "live" : "gone";
}

interface Found<Item> {
  id: string;
  file: string;
  /** A damaged entry has none. */
  item?: Item;
  pid?: number;
  owner: OwnerState;
}

/**
 * What a run must undo, in one file for each item. An item is written before it exists, and its file
 * outlives a killed run, so that the next can clean up.
 */
export class Journal<Item extends object> {
  readonly folder: string;
  readonly #schema: z.ZodType<Item>;
  readonly #ending: string;
  readonly #isTemporary: boolean;

  /**
   * Files end in `ending`. With no `folder` they lie in the system's temporary folder, which suits what
   * does not outlast the machine, and where a run from any project finds them.
   */
  constructor(schema: z.ZodType<Item>, ending: string, folder?: string) {
    this.#schema = schema;
    this.#ending = ending;
    this.#isTemporary = folder === undefined;
    this.folder = resolve(folder ?? tmpdir());
  }

  fileOf(id: string): string {
    return join(this.folder, id + this.#ending);
  }

  /** Writes the entry whole or not at all, even if the process is killed. */
  write(id: string, item: Item, pid = process.pid): void {
    const draft = `${this.fileOf(id)}.${process.pid}.new`;
    if (!this.#isTemporary) mkdirSync(this.folder, { recursive: true });
    try {
      const text = JSON.stringify({ ...item, ...self(), pid }, null, 2);
      writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: !this.#isTemporary });
      renameSync(draft, this.fileOf(id));
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
    held.add(this.fileOf(id));
    if (!touchTimer) touchTimer = setTimeout(touchHeld, TOUCH_MS).unref();
  }

  /** Leaves an item to the next run, even while this process lives on. */
  release(id: string, item: Item): void {
    try {
      this.write(id, item, 0);
    } catch {
      // The entry as it stands is free once this process has ended.
    }
    held.delete(this.fileOf(id));
  }

  remove(id: string): void {
    held.delete(this.fileOf(id));
    try {
      unlinkSync(this.fileOf(id));
    } catch {
      // It was never written, or another run has cleared it too. At worst its item is undone twice.
    }
  }

  /** As `read`, but it takes the time to see whether an owner that is elsewhere still touches its entry. */
  async readWatching(): Promise<Found<Item>[]> {
    const touched = ({ file }: Found<Item>): unknown => statSync(file, { throwIfNoEntry: false })?.mtimeMs;
    const entries = this.read().map((entry) => ({ entry, before: touched(entry) }));
    if (entries.some(({ entry }) => entry.owner === "elsewhere")) await sleep(WATCH_MS);
    return entries.flatMap(({ entry, before }) => {
      if (entry.owner !== "elsewhere") return entry;
      const now = touched(entry);
      return now === undefined ? [] : { ...entry, owner: now === before ? "gone" : "live" };
    });
  }

  /** Every entry, this process's own among them. */
  read(): Found<Item>[] {
    return namesIn(this.folder).flatMap((name): Found<Item>[] => {
      const [, whole = name, writer] = /^(.*)\.(\d+)\.new$/.exec(name) ?? [];
      if (!whole.endsWith(this.#ending)) return [];
      const [id, file] = [whole.slice(0, -this.#ending.length), join(this.folder, name)];
      try {
        const stats = lstatSync(file);
        // Anyone can write to the temporary folder, and must not choose what is ended or removed.
        if (!stats.isFile() || (this.#isTemporary && stats.uid !== (process.getuid?.() ?? stats.uid)))
          return [];
        if (writer) {
          if (!isRunning(Number(writer))) rmSync(file);
          return [];
        }
        const entry = parseJson(readFileSync(file, "utf8"));
        const [{ data: item }, { data: owner }] = [this.#schema.safeParse(entry), Owner.safeParse(entry)];
        return [{ id, file, item: owner && item, pid: owner?.pid, owner: owner ? stateOf(owner) : "gone" }];
      } catch (error) {
        // Its owner may just have removed it.
        return (error as NodeJS.ErrnoException).code === "ENOENT" || writer
          ? []
          : [{ id, file, owner: "gone" }];
      }
    });
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
