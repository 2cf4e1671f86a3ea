import { once } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { CallError, messageOf } from "../../core/errors.ts";
import { MAX_REPLY_BYTES } from "../net/request.ts";
import type { Supervisor } from "./index.ts";

const KEPT_STDERR = 4000;
const PIPES_MS = 300;

interface Launch {
  cwd?: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  input?: string;
  signal: AbortSignal;
  /** It gets a session of its own, without the user's terminal. */
  detached?: boolean;
  /** Handles the processes that it left running. By default they are ended after a failure, and else awaited. */
  afterExit?(): Promise<void>;
}

export interface Output {
  stdout: string;
  /** Only its last part is kept. */
  stderr: string;
  /** Why it failed, if it did. */
  problem?: string;
}

/** Runs a program to its end, without a shell. Import this file on first use, since execa is slow to load. */
export async function runProgram(
  supervisor: Supervisor,
  [file = "", ...args]: readonly string[],
  { cwd, env, input, signal, detached = false, afterExit }: Launch,
): Promise<Output> {
  const child = execa(file, args, {
    cwd,
    env: { ...env, ...supervisor.env },
    extendEnv: false,
    detached,
    stdin: input === undefined ? "ignore" : "pipe",
    buffer: false,
    reject: false,
    // It would end only the program itself, and take over the signals of whoever uses the library.
    cleanup: false,
  });
  if (child.pid === undefined) {
    const { code } = await child;
    const next = code === "ENOENT" || code === "EACCES" ? "stop" : "skip";
    throw new CallError(`${file} could not be started (${code})`, { next });
  }
  supervisor.adopt(child, detached);

  const output: Output = { stdout: "", stderr: "" };
  const stopping = new AbortController();
  const stopped = once(stopping.signal, "abort");
  function stop(problem: string): void {
    if (stopping.signal.aborted) return;
    output.problem ??= problem;
    stopping.abort();
    supervisor.end();
  }
  const abort = (): void => stop(messageOf(signal.reason));
  const exited = new Promise<number | string | null>((resolve) =>
    child.once("exit", (code, killedBy) => resolve(code ?? killedBy)),
  );
  const closed = new Promise((resolve) => child.once("close", resolve));
  child.stdout.setEncoding("utf8").on("data", (text) => {
    if (output.stdout.length <= MAX_REPLY_BYTES) output.stdout += text;
    if (output.stdout.length > MAX_REPLY_BYTES) stop(`${file} printed over ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
  });
  child.stderr.setEncoding("utf8").on("data", (text) => {
    output.stderr = (output.stderr + text).slice(-KEPT_STDERR);
  });
  // A program may exit without reading its input.
  child.stdin?.on("error", () => {}).end(input);

  signal.addEventListener("abort", abort);
  try {
    if (signal.aborted) abort();
    const ending = await Promise.race([exited, stopped]);
    if (ending !== 0) output.problem ??= `${file} ended with ${ending}`;
    if (afterExit) await afterExit();
    else if (output.problem) stop(output.problem);
    else await Promise.race([closed, stopped]);
    // A process that could not be found may still hold the pipes.
    await Promise.race([closed, sleep(PIPES_MS, undefined, { ref: false })]);
    // When this process was busy, that timer is due before the pipes have been read.
    for (let seen = -1; seen < output.stdout.length; await nextTurn()) seen = output.stdout.length;
    return output;
  } finally {
    signal.removeEventListener("abort", abort);
    child.stdout.destroy();
    child.stderr.destroy();
    child.unref();
  }
}
