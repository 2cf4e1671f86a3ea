import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { Readable } from "node:stream";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { CallError, messageOf } from "../../core/errors.ts";
import { MAX_REPLY_BYTES } from "../../support/net/request.ts";
import type { Copy } from "./copy.ts";

/** How long what a program left in the background may take to finish. */
const LINGER_MS = 2000;
const POLL_MS = 20;
const KEPT_STDERR = 4000;

export interface Ended {
  stdout: string;
  /** The end of it. */
  stderr: string;
  /** Why it did not end well, if it did not. */
  problem?: string;
  /** The command lines that it left running, which were ended. */
  left: string[];
}

function signalled(pid: number, signal: "SIGKILL" | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** Starts programs in a copy, and ends all that they start. */
export class Processes {
  readonly #copy: Copy;
  /** Each program leads a process group and a session of its own. */
  readonly #leaders = new Set<number>();

  constructor(copy: Copy) {
    this.#copy = copy;
  }

  /** By id, with their command lines. Linux also shows those that left the group, by the HOME that only they were given. */
  #running(): Map<number, string> {
    if (!existsSync("/proc/self/stat"))
      return new Map([...this.#leaders].flatMap((pid) => (signalled(-pid, 0) ? [[-pid, "a process"]] : [])));
    const found = new Map<number, string>();
    for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
      try {
        const [, state, session, terminal] =
          /\(.*\) (\S) \d+ \d+ (\d+) (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, "latin1")) ?? [];
        if (state === "Z") continue;
        const environment = (): string => readFileSync(`/proc/${pid}/environ`, "utf8");
        // A person's shell that has gone to look at the copy has a terminal.
        const isInCopy = (): boolean =>
          terminal === "0" && `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${this.#copy.root}/`);
        if (
          this.#leaders.has(Number(session)) ||
          environment().includes(`HOME=${this.#copy.home}\0`) ||
          isInCopy()
        )
          found.set(pid, this.#lineOf(pid));
      } catch {
        // It has just ended, or is another user's.
      }
    }
    return found;
  }

  /** Without what differs from one copy to the next. */
  #lineOf(pid: number): string {
    const line = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll(this.#copy.root, "");
    return line
      .replaceAll("\0", " ")
      .replace(/\d{4,}/g, "N")
      .trim();
  }

  end(): void {
    // One may start another before it is ended.
    for (let round = 0; this.#leaders.size > 0 && round < 10; round++) {
      const running = this.#running();
      for (const pid of running.keys()) signalled(pid, "SIGKILL");
      if (running.size === 0) break;
    }
    this.#leaders.clear();
  }

  /** Runs a program to its end. It waits a moment for what that left running, unless those are all `usual`. */
  async run(
    [file = "", ...args]: readonly string[],
    passed: Record<string, string>,
    signal: AbortSignal,
    usual: ReadonlySet<string> = new Set(),
  ): Promise<Ended> {
    const { work: cwd, home } = this.#copy;
    const env = { ...passed, PATH: process.env.PATH, HOME: home };
    const child = spawn(file, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    if (child.pid) this.#leaders.add(child.pid);
    const ended: Ended = { stdout: "", stderr: "", left: [] };
    const stop = (problem: string): void => {
      ended.problem ??= problem;
      this.end();
    };
    const abort = (): void => stop(messageOf(signal.reason));
    const closed = new Promise((resolve) => child.once("close", resolve));
    const read = (stream: Readable, take: (text: string) => void): unknown =>
      stream.setEncoding("utf8").on("data", take);
    read(child.stdout, (text) => {
      if (ended.stdout.length < MAX_REPLY_BYTES) ended.stdout += text;
      else stop(`${file} printed over ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
    });
    read(child.stderr, (text) => {
      ended.stderr = (ended.stderr + text).slice(-KEPT_STDERR);
    });

    signal.addEventListener("abort", abort);
    try {
      if (signal.aborted) abort();
      const [code, killedBy] = await once(child, "exit").catch((error: NodeJS.ErrnoException) => {
        throw new CallError(`${file} could not be started (${error.code})`, { next: "stop" });
      });
      if (code !== 0) ended.problem ??= `${file} ended with ${code ?? killedBy}`;
      for (let waited = 0; this.#leaders.size > 0; waited += POLL_MS) {
        ended.left = [...new Set(this.#running().values())];
        if (ended.left.length === 0) this.#leaders.clear();
        else if (waited >= LINGER_MS || ended.left.every((name) => usual.has(name))) this.end();
        else await sleep(POLL_MS);
      }
      // A process that could not be found may still hold the pipes.
      await Promise.race([closed, sleep(300, undefined, { ref: false })]);
      // When this process was busy, that timer is due before the pipes have been read.
      for (let seen = -1; seen < ended.stdout.length; await nextTurn()) seen = ended.stdout.length;
      return ended;
    } finally {
      signal.removeEventListener("abort", abort);
      child.stdout.destroy();
      child.stderr.destroy();
    }
  }
}
