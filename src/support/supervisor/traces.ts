import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { z } from "zod";
import { listProcesses, type ProcessInfo } from "../process.ts";

const KILL_MS = 5000;
const POLL_MS = 5;

/** What tells a supervisor's processes and folder from all others, also after its own process has gone. */
export const Traces = z.object({
  /** Random, and part of the folder's name and of a variable that each process inherits. */
  mark: z.string().regex(/^[0-9a-f]{12}$/),
  folder: z.string().optional(),
  /** The `order` of their owner. No older process is one of them. */
  since: z.number().default(0),
  /** The start of each process that is known to be one of them, by its id. */
  known: z.record(z.string(), z.string()),
  /** The sessions that were begun for them. */
  sessions: z.array(z.int()),
});
export type Traces = z.infer<typeof Traces>;

/** The mark is in the name, so that a run inside a run adds its own and keeps this one. */
export const variableFor = (mark: string): string => `INJECTEST_CHILD_${mark.toUpperCase()}`;

function bearsTrace(info: ProcessInfo, { mark, folder, known }: Traces): boolean {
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
 * The living processes, which are then `known`. None is taken by an id alone, and so a session counts only
 * while one of them is in it, or when its leader has `justEnded`.
 */
export function findProcesses(traces: Traces, justEnded?: number): ProcessInfo[] {
  const all = listProcesses().filter(
    ({ pid, order, isZombie }) => pid !== process.pid && order >= traces.since && !isZombie,
  );
  const found = new Set(all.filter((info) => bearsTrace(info, traces)));
  if (justEnded && traces.sessions.includes(justEnded) && !all.some(({ pid }) => pid === justEnded))
    for (const info of all) if (info.session === justEnded) found.add(info);
  // The loop also visits what it adds.
  for (const { pid, started, session } of found) {
    traces.known[pid] = started;
    const isOwnSession = traces.sessions.includes(session);
    for (const info of all)
      if (info.parent === pid || (isOwnSession && info.session === session)) found.add(info);
  }
  return [...found];
}

/** Says whether it could be sent. */
function send(signal: NodeJS.Signals, { pid, started }: ProcessInfo): boolean {
  try {
    return listProcesses(pid)[0]?.started !== started || process.kill(pid, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Gives those that live on. It blocks, since it must also work while this process exits. */
export function endProcesses(traces: Traces, graceMs = 0): ProcessInfo[] {
  const began = performance.now();
  let living = findProcesses(traces);
  if (graceMs > 0) for (const info of living) send("SIGTERM", info);
  // One may start another before it is ended.
  for (let isLast = false; living.length > 0 && !isLast; living = findProcesses(traces)) {
    const waited = performance.now() - began;
    if (waited >= graceMs)
      isLast = living.filter((info) => send("SIGKILL", info)).length === 0 || waited > graceMs + KILL_MS;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
  return living;
}

/** Says whether it is gone. */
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
