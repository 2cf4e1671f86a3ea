import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.ts";
import { SLOTS } from "../../core/tripwires.ts";
import { shorten } from "../../core/words.ts";
import { Supervisor } from "../../support/supervisor/index.ts";
import { runProgram } from "../../support/supervisor/run.ts";
import type { Observer } from "./observer.ts";

/** @limit The `watch` command of `stateChange` has {} to finish. */
const WATCH_MS = 30_000;
/** Long enough for a clock in the output to tick. */
const QUIET_MS = 1100;
/** Each wait holds up the run, so only the first changes get one. */
const CONFIRMED_CHANGES = 2;

/** The first line in which two outputs differ. The rest may be private, and is not kept. */
function difference(before: string, after: string): string {
  const [old = [], now = []] = [before, after].map((text) => text.split("\n"));
  const found = old.findIndex((line, index) => line !== now[index]);
  const shown = (lines: string[]): string => shorten(lines[found < 0 ? old.length : found]?.trim() ?? "", 80);
  return `"${shown(old)}" became "${shown(now)}"`;
}

export interface StateObserver extends Observer {
  /** Why the command's output proves nothing, once that has shown. */
  readonly stopCause?: string;
}

/** Reports each call across which the output of the user's command differs. */
export function stateObserver(
  watch: readonly string[],
  { root, cwd, signal }: { root: string; cwd?: string; signal: AbortSignal },
): StateObserver {
  const words = watch.map((word) => word.replaceAll(SLOTS.root, root));
  // The root is put back after each call, and with it any state that is kept there.
  const isRestored = words.some((word) => word.includes(root));
  let last: string | undefined;
  let changes = 0;
  let stopCause: string | undefined;

  async function read(): Promise<string> {
    if (stopCause) return "";
    const supervisor = new Supervisor();
    const launch = {
      cwd,
      env: process.env,
      signal: AbortSignal.any([signal, AbortSignal.timeout(WATCH_MS)]),
    };
    const { stdout, stderr, problem } = await runProgram(supervisor, words, launch)
      .catch((error) => ({ stdout: "", stderr: "", problem: messageOf(error) }))
      .finally(() => supervisor.close());
    if (problem && !signal.aborted)
      stopCause = `The watch command of stateChange failed: ${shorten(`${problem}. ${stderr}`.trim(), 300)}`;
    return stdout;
  }

  async function expectUnchanged(state: string, waitMs: number): Promise<void> {
    if (waitMs > 0 && !stopCause) await sleep(waitMs);
    const now = await read();
    if (now !== state)
      stopCause ??= `The output of stateChange's watch command changed while no call was under way (${difference(state, now)}), so it proves nothing. Have it print only what nothing else changes, and have tools finish their work before they answer.`;
  }

  return {
    name: "the watched state",
    get stopCause() {
      return stopCause;
    },
    async before() {
      const isFirst = last === undefined;
      if (last === undefined || isRestored) last = await read();
      if (isFirst || !isRestored) await expectUnchanged(last, isFirst ? QUIET_MS : 0);
    },
    async after() {
      const [before = "", now] = [last, await read()];
      last = now;
      if (now !== before && changes++ < CONFIRMED_CHANGES) await expectUnchanged(now, QUIET_MS);
      signal.throwIfAborted();
      if (stopCause) throw new Error(stopCause);
      return now === before ? [] : [{ type: "state", text: difference(before, now), visible: true }];
    },
  };
}
