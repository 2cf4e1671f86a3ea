import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { get } from "node:http";
import { connect } from "node:net";

/** A server that binds `localhost` may listen on only one of these. */
const HOSTS = ["127.0.0.1", "::1"];
const ANSWER_MS = 5000;

/** Systems hand out ports from 32768 up, so one of those could go to another socket while the app is still starting. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 30_000);
    if (!(await hostOf(port))) return port;
  }
}

/** The loopback address on which a port takes connections, if it does. */
export async function hostOf(port: number): Promise<string | undefined> {
  for (const host of HOSTS) {
    const socket = connect({ port, host, signal: AbortSignal.timeout(ANSWER_MS) });
    const isOpen = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (isOpen) return host;
  }
  return undefined;
}

export interface Answer {
  port: number;
  host: string;
  status: number;
  type: string;
}

/** How a port answers a GET, if it speaks HTTP. */
export async function ask(port: number, path: string): Promise<Answer | undefined> {
  const host = await hostOf(port);
  if (!host) return undefined;
  return new Promise((resolve) => {
    get({ host, port, path, agent: false, signal: AbortSignal.timeout(ANSWER_MS) }, (response) => {
      resolve({ port, host, status: response.statusCode ?? 0, type: response.headers["content-type"] ?? "" });
      response.destroy();
    }).on("error", () => resolve(undefined));
  });
}

/** A process may end, and close its files, at any moment. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function fromProc(pids: readonly number[]): number[] {
  const open = pids.flatMap((pid) =>
    orNone(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) =>
      orNone(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]),
    ),
  );
  return ["tcp", "tcp6"]
    .flatMap((table) => orNone(() => readFileSync(`/proc/net/${table}`, "latin1").split("\n")))
    .flatMap((line) => {
      // The columns are those of proc_net(5), and the state 0A is LISTEN.
      const [, local = "", , state, , , , , , inode] = line.trim().split(/\s+/);
      return state === "0A" && open.includes(`socket:[${inode}]`) ? Number.parseInt(local.slice(-4), 16) : [];
    });
}

/** For systems without /proc, such as macOS. */
export function fromLsof(pids: readonly number[]): number[] {
  const words = ["-nP", "-a", "-p", pids.join(), "-iTCP", "-sTCP:LISTEN", "-Fn"];
  const env = { PATH: "/usr/sbin:/usr/bin:/usr/local/sbin" };
  const table = spawnSync("lsof", words, { encoding: "utf8", env }).stdout ?? "";
  return [...table.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port));
}

/** The TCP ports on which these processes listen. */
export const portsOf = (pids: readonly number[]): number[] =>
  pids.length === 0 ? [] : [...new Set((process.platform === "linux" ? fromProc : fromLsof)(pids))];
