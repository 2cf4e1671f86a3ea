import { type Context, createContext, Script } from "node:vm";

const CALL = new Script("work()");
let sandbox: Context | undefined;

const tookOver = (seconds: number): string => `it took over ${seconds} s`;

/** Runs code that may never yield, which only a script's timeout can stop. When the time is up, it throws `Overdue` with the message `late`. */
export function inTime<T>(work: () => T, seconds: number, late = tookOver(seconds)): T {
  sandbox ??= createContext();
  sandbox.work = work;
  try {
    return CALL.runInContext(sandbox, { timeout: Math.ceil(seconds * 1000) });
  } catch (error) {
    throw (error as NodeJS.ErrnoException | undefined)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT"
      ? Object.assign(new Overdue(late), { work })
      : error;
  }
}

export class Overdue extends Error {
  /** The code whose time ran out. */
  work?: unknown;
}

/** The same for code that may also wait. It cannot stop a loop that begins after the first `await`. */
export async function awaitInTime<T>(work: () => T, seconds: number): Promise<Awaited<T>> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Overdue(tookOver(seconds))), seconds * 1000);
  });
  try {
    return await Promise.race([inTime(work, seconds), deadline]);
  } finally {
    clearTimeout(timer);
  }
}
