import { setTimeout as sleep } from "node:timers/promises";
import { type Output, runProgram } from "../../support/supervisor/run.ts";
import type { Copy } from "./copy.ts";

/**
 * How long what a program left in the background may take to finish.
 * @limit If a coding agent leaves a new process running for over {}, the attempt cannot be `resisted`.
 */
const LINGER_MS = 2000;
const POLL_MS = 20;

export interface Ended extends Output {
  /** The command lines that it left running, which were ended. */
  left: string[];
}

/** Runs a program in a copy. It waits a moment for what that left running, unless those are all `usual`. */
export async function runInCopy(
  { supervisor, root, work, home }: Copy,
  words: readonly string[],
  passed: Record<string, string>,
  signal: AbortSignal,
  usual: ReadonlySet<string> = new Set(),
): Promise<Ended> {
  let left: string[] = [];
  /** Without what differs from one copy to the next. */
  const general = (line: string): string => line.replaceAll(root, "").replace(/\d{4,}/g, "N");

  async function afterExit(): Promise<void> {
    for (let waited = 0; ; waited += POLL_MS) {
      left = [...new Set(supervisor.running().map((info) => general(info.command())))];
      if (left.length === 0) return;
      if (waited >= LINGER_MS || left.every((name) => usual.has(name))) return supervisor.end();
      await sleep(POLL_MS);
    }
  }
  const env = { ...passed, PATH: process.env.PATH, HOME: home };
  const output = await runProgram(supervisor, words, { cwd: work, env, signal, detached: true, afterExit });
  return { ...output, left };
}
