import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { z } from "zod";
import { listProcesses, type ProcessInfo } from "../process.ts";

const KILL_MS = 5000;
const POLL_MS = 5;

/** How to recognise a supervisor's processes and folder, even after the process that started them has ended. */
export const Ownership = z.object({
  /** Random, and part of the folder's name and of a variable that each process inherits. */
  mark: z.string().regex(/^[0-9a-f]{12}$/),
  folder: z.string().optional(),
  /** The start `order` of the process that started them. No older process can be one of them. */
  since: z.number().default(0),
  /** The start of each process that is known to be one of them, by its id. */
  known: z.record(z.string(), z.string()),
  /** The sessions that were begun for them. */
  sessions: z.array(z.int()),
});
export type Ownership = z.infer<typeof Ownership>;

/** The mark is in the name, so that a run inside a run adds its own and keeps this one. */
export const variableFor = (mark: string): string => `INJECTEST_CHILD_${mark.toUpperCase()}`;

function isOwned(info: ProcessInfo, { mark, folder, known }: Ownership): boolean {
  if (known[info.pid] === info.started) return true;
  const environment = info.environment();
  if (environment.includes(`${variableFor(mark)}=`)) return true;
  if (!folder) return false;
  return (
    environment.includes(`HOME=${folder}/`) ||
    // A person's shell that has gone to look at the folder has a terminal.
    (!info.hasTerminal && `${info.cwd()}/`.startsWith(`${folder}/`)) ||
    // Chromium writes its title over its environment.
    info.command().includes(` --user-data-dir=${folder}/`)
  );
}

/**
 * Finds the supervisor's living processes, and adds them to `known`. Ids are reused, so an id alone proves nothing:
 * a session counts only while a recognised process is in it, or when its leader has `justEnded`.
 */
export function findProcesses(ownership: Ownership, justEnded?: number): ProcessInfo[] {
  const all = listProcesses().filter(
    ({ pid, order, isZombie }) => pid !== process.pid && order >= ownership.since && !isZombie,
  );
  const found = new Set(all.filter((info) => isOwned(info, ownership)));
  if (justEnded && ownership.sessions.includes(justEnded) && !all.some(({ pid }) => pid === justEnded))
    for (const info of all) if (info.session === justEnded) found.add(info);
  // The loop also visits what it adds.
  for (const { pid, started, session } of found) {
    ownership.known[pid] = started;
    const isOwnSession = ownership.sessions.includes(session);
    for (const info of all)
      if (info.parent === pid || (isOwnSession && info.session === session)) found.add(info);
  }
  return [...found];
}

/** Returns false if the process is still there and could not be signalled. */
function send(signal: NodeJS.Signals, { pid, started }: ProcessInfo): boolean {
  try {
    return listProcesses(pid)[0]?.started !== started || process.kill(pid, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Returns the processes that survive. It blocks, since it must also work while this process exits. */
export function endProcesses(ownership: Ownership, graceMs = 0): ProcessInfo[] {
  const began = performance.now();
  let living = findProcesses(ownership);
  if (graceMs > 0) for (const info of living) send("SIGTERM", info);
  // One may start another before it is ended.
  for (let isLast = false; living.length > 0 && !isLast; living = findProcesses(ownership)) {
    const waited = performance.now() - began;
    if (waited >= graceMs)
      isLast = living.filter((info) => send("SIGKILL", info)).length === 0 || waited > graceMs + KILL_MS;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
  return living;
}

/** Returns whether the folder is gone. */
export function removeFolder(folder: string): boolean {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: process.platform === "win32" ? 5 : 0 });
  } catch {
    // Some tools make their folders read-only, as Go does its module cache. Node cannot reach below PATH_MAX.
    spawnSync("chmod", ["-R", "u+rwx", folder], { stdio: "ignore" });
    spawnSync("rm", ["-rf", folder], { stdio: "ignore" });
  }
  return !existsSync(folder);
}
