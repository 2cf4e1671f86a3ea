import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { lazy } from "./lazy.ts";

export interface ProcessInfo {
  pid: number;
  /** When it started. An id is used again for other processes, but never with the same start. */
  started: string;
  /** The same, as a number that is higher for a later process. */
  order: number;
  parent: number;
  /** The id of its session, or where `ps` is asked, of its process group. */
  session: number;
  hasTerminal: boolean;
  /** It has ended, and only waits for its parent to notice. */
  isZombie: boolean;
  command(): string;
  /** Holds each NAME=value. It is empty for another user's process. */
  environment(): string;
  cwd(): string;
}

/** A process may end at any moment, or be another user's. */
function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** In a sandbox, /proc may show the ids of the system outside. */
const HAS_PROC = orEmpty(() => readlinkSync("/proc/self")) === String(process.pid);
export const BOOT = orEmpty(() => readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim());
/** Containers on one machine each count their own process ids. */
export const PID_NAMESPACE = orEmpty(() => readlinkSync("/proc/self/ns/pid"));

function fromProc(pid: number): ProcessInfo[] {
  const read = (name: string): string => orEmpty(() => readFileSync(`/proc/${pid}/${name}`, "utf8"));
  const stat = read("stat");
  if (!stat) return [];
  // The fields are those of proc(5), from the third on. The name before them may hold anything.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return [
    {
      pid,
      started: `${BOOT} ${fields[19]}`,
      order: Number(fields[19]),
      parent: Number(fields[1]),
      session: Number(fields[3]),
      hasTerminal: fields[4] !== "0",
      isZombie: fields[0] === "Z",
      command: () => read("cmdline").replaceAll("\0", " ").trim(),
      environment: () => read("environ"),
      cwd: () => orEmpty(() => readlinkSync(`/proc/${pid}/cwd`)),
    },
  ];
}

function ps(...args: string[]): string {
  const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
  return spawnSync("ps", args, { encoding: "utf8", env, maxBuffer: 2 ** 28 }).stdout ?? "";
}

/** For systems without /proc, such as macOS. */
export function fromPs(only?: number): ProcessInfo[] {
  const columns = ["pid", "ppid", "pgid", "stat", "lstart", "command"].flatMap((name) => ["-o", `${name}=`]);
  const withEnvironment = process.platform === "linux" ? "e" : process.platform === "darwin" ? "-E" : "-e";
  const table = ps(withEnvironment, "-ww", ...(only ? ["-p", String(only)] : ["-A"]), ...columns);
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) (\S+) +(\w{3} \w{3} [ \d]\d \S{8} \d{4}) (.*)/gm)].map(
    ([, pid = "", parent, group, state = "", started = "", rest = ""]) => ({
      pid: Number(pid),
      started,
      order: Date.parse(`${started} UTC`),
      parent: Number(parent),
      session: Number(group),
      hasTerminal: false,
      isZombie: state.startsWith("Z"),
      command: () => ps("-ww", "-p", pid, "-o", "command=").trim(),
      environment: () => rest,
      cwd: () => "",
    }),
  );
}

/** All processes, or the one with this id. Windows shows none. */
export function listProcesses(only?: number): ProcessInfo[] {
  if (HAS_PROC) return (only ? [only] : readdirSync("/proc").map(Number).filter(Boolean)).flatMap(fromProc);
  return process.platform === "win32" || process.platform === "linux" ? [] : fromPs(only);
}

export const ownProcess = lazy(() => {
  const { started = "", order = 0 } = listProcesses(process.pid)[0] ?? {};
  return { started, order };
});

export const startOf = (pid: number): string => listProcesses(pid)[0]?.started ?? "";

/** With `started`, another process that now has the id does not count. In doubt, it is running. */
export function isRunning(pid: number, started?: string): boolean {
  try {
    if (!(pid > 0 && process.kill(pid, 0))) return false;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EPERM") return false;
  }
  const [info] = listProcesses(pid);
  return !info || (!info.isZombie && (!started || started === info.started));
}
