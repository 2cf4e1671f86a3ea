import { type ChildProcess, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { ownProcess, type ProcessInfo, startOf } from "../process.ts";
import { atExit } from "./exit.ts";
import { Journal } from "./journal.ts";
import { endProcesses, findProcesses, removeFolder, Traces, variableFor } from "./traces.ts";

const openJournal = (): Journal<Traces> => new Journal(Traces, ".injectest-journal");

/** Removes the processes, and then the folder. Gives what is left, for a person. */
function clear(traces: Traces, graceMs?: number): string[] {
  const left = endProcesses(traces, graceMs).map(
    ({ pid }) => `Process ${pid}, which a run started, could not be ended. End it yourself.`,
  );
  if (traces.folder && !removeFolder(traces.folder))
    left.push(`The temporary folder ${traces.folder} could not be removed. Remove it yourself.`);
  return left;
}

/** Clears what killed runs left, and what a supervisor could not, but nothing of a live run's. Gives what is left. */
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
 * Owns some programs with all that they start, and perhaps a temporary folder. They go on `close`, or when
 * this process ends, or after kill -9 in the next `sweep`. `runProgram` starts a program under it.
 */
export class Supervisor {
  /** A program that a library starts must be given these variables. */
  readonly env: Record<string, string>;
  readonly #journal = openJournal();
  readonly #traces: Traces = {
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
    this.env = { [variableFor(this.#traces.mark)]: "1" };
    this.#save();
    this.#forget = atExit(() => this.close());
  }

  /** Makes its one temporary folder. A process that works in there is taken for its own. */
  makeFolder(purpose: string): string {
    try {
      const folder = join(realpathSync(this.#journal.folder), `injectest-${purpose}-${this.#traces.mark}`);
      this.#traces.folder = folder;
      this.#journal.write(this.#traces.mark, this.#traces);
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
    this.#traces.known[pid] = startOf(pid);
    if (leadsSession) this.#traces.sessions.push(pid);
    this.#save();
    child.once("exit", () => {
      this.#children.delete(child);
      if (leadsSession && !this.#isClosed && findProcesses(this.#traces, pid).length > 0) this.#save();
    });
  }

  running(): ProcessInfo[] {
    return findProcesses(this.#traces);
  }

  /** Ends all its processes. More may be started afterwards. */
  end(): void {
    this.#endChildren();
    endProcesses(this.#traces, this.#graceMs);
  }

  /** What it cannot remove stays in the journal, where `sweep` finds it. */
  close(): void {
    if (this.#isClosed) return;
    this.#endChildren();
    this.#leave(clear(this.#traces, this.#graceMs).length === 0);
  }

  /** Closes it if there is nothing to end or remove, and says whether it did. */
  closeIfIdle(): boolean {
    if (!this.#traces.folder && this.#children.size === 0 && this.running().length === 0) this.#leave(true);
    return this.#isClosed;
  }

  #leave(isClear: boolean): void {
    this.#isClosed = true;
    this.#forget();
    if (isClear) this.#journal.remove(this.#traces.mark);
    else this.#journal.release(this.#traces.mark, this.#traces);
  }

  /** For a system that lists no processes. A child's id is not used again before its exit has been seen. */
  #endChildren(): void {
    for (const child of this.#children) {
      if (this.#traces.known[child.pid ?? 0]) continue;
      if (process.platform === "win32")
        spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"], { windowsHide: true });
      child.kill("SIGKILL");
    }
  }

  #save(): void {
    try {
      if (!this.#isClosed) this.#journal.write(this.#traces.mark, this.#traces);
    } catch {
      // A program can still be run and ended where there is no temporary folder to write to.
    }
  }
}
