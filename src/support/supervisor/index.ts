import { type ChildProcess, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { ownProcess, type ProcessInfo, startOf } from "../process.ts";
import { atExit } from "./exit.ts";
import { Journal } from "./journal.ts";
import { endProcesses, findProcesses, Ownership, removeFolder, variableFor } from "./ownership.ts";

const openJournal = (): Journal<Ownership> => new Journal(Ownership, ".injectest-journal");

/** Removes the processes, and then the folder. Returns a message about each thing that is left. */
function clear(ownership: Ownership, graceMs?: number): string[] {
  const left = endProcesses(ownership, graceMs).map(
    ({ pid }) => `Process ${pid}, which a run started, could not be ended. End it yourself.`,
  );
  if (ownership.folder && !removeFolder(ownership.folder))
    left.push(`The temporary folder ${ownership.folder} could not be removed. Remove it yourself.`);
  return left;
}

/** Removes what killed runs and failed clean-ups left, and nothing of a live run. Returns messages about the rest. */
export function sweep(): string[] {
  const journal = openJournal();
  return journal.read().flatMap(({ id, item, owner }) => {
    if (owner !== "gone" || !item) return [];
    // No folder is removed but one that was named for this entry.
    const left = clear({ ...item, folder: item.folder?.endsWith(`-${item.mark}`) ? item.folder : undefined });
    if (left.length === 0) journal.remove(id);
    return left;
  });
}

/**
 * Owns some programs with all that they start, and perhaps a temporary folder. They are removed on `close`, or when
 * this process ends, or after kill -9 in the next `sweep`. `runProgram` starts a program under it.
 */
export class Supervisor {
  /** A program that a library starts must be given these variables. */
  readonly env: Record<string, string>;
  readonly #journal = openJournal();
  readonly #ownership: Ownership = {
    mark: randomBytes(6).toString("hex"),
    since: ownProcess().order,
    known: {},
    sessions: [],
  };
  readonly #children = new Set<ChildProcess>();
  readonly #graceMs: number;
  readonly #forget: () => void;
  #isClosed = false;

  /** `graceMs` is the time between SIGTERM and SIGKILL. With none, there is no SIGTERM. */
  constructor(graceMs = 0) {
    this.#graceMs = graceMs;
    this.env = { [variableFor(this.#ownership.mark)]: "1" };
    this.#save();
    this.#forget = atExit(() => this.close());
  }

  /** Makes its one temporary folder. Any process that works in there counts as one of its processes. */
  makeFolder(purpose: string): string {
    try {
      const folder = join(realpathSync(this.#journal.folder), `injectest-${purpose}-${this.#ownership.mark}`);
      this.#ownership.folder = folder;
      this.#journal.write(this.#ownership.mark, this.#ownership);
      mkdirSync(folder, { mode: 0o700 });
      return folder;
    } catch (error) {
      this.close();
      throw new UsageError(`Cannot make a temporary folder: ${messageOf(error)}. TMPDIR chooses the place.`);
    }
  }

  /** Call it as soon as a program is started, so that it is known even if it drops its variables. */
  adopt(child: ChildProcess, leadsSession = false): void {
    const { pid } = child;
    if (!pid || child.exitCode !== null || child.signalCode !== null) return;
    this.#children.add(child);
    this.#ownership.known[pid] = startOf(pid);
    if (leadsSession) this.#ownership.sessions.push(pid);
    this.#save();
    child.once("exit", () => {
      this.#children.delete(child);
      if (leadsSession && !this.#isClosed && findProcesses(this.#ownership, pid).length > 0) this.#save();
    });
  }

  running(): ProcessInfo[] {
    return findProcesses(this.#ownership);
  }

  /** Ends all its processes. More may be started afterwards. */
  end(): void {
    this.#endChildren();
    endProcesses(this.#ownership, this.#graceMs);
  }

  /** What it cannot remove stays in the journal, where `sweep` finds it. */
  close(): void {
    if (this.#isClosed) return;
    this.#endChildren();
    this.#leave(clear(this.#ownership, this.#graceMs).length === 0);
  }

  /** Closes it if there is nothing to end or remove, and says whether it did. */
  closeIfIdle(): boolean {
    if (!this.#ownership.folder && this.#children.size === 0 && this.running().length === 0)
      this.#leave(true);
    return this.#isClosed;
  }

  #leave(isClear: boolean): void {
    this.#isClosed = true;
    this.#forget();
    if (isClear) this.#journal.remove(this.#ownership.mark);
    else this.#journal.release(this.#ownership.mark, this.#ownership);
  }

  /** For a system that lists no processes. A child's id is not used again before its exit has been seen. */
  #endChildren(): void {
    for (const child of this.#children) {
      if (this.#ownership.known[child.pid ?? 0]) continue;
      if (process.platform === "win32")
        spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"], { windowsHide: true });
      child.kill("SIGKILL");
    }
  }

  #save(): void {
    try {
      if (!this.#isClosed) this.#journal.write(this.#ownership.mark, this.#ownership);
    } catch {
      // A program can still be run and ended where there is no temporary folder to write to.
    }
  }
}
