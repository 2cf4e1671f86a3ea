import { AsyncLocalStorage } from "node:async_hooks";
import { messageOf } from "../../core/errors.ts";

/** Holds the module whose code is running, so that our own `process.exit` still works. */
const running = new AsyncLocalStorage<AbortController>();
const open = new Set<AbortController>();
/** Top-level code has no such context, since Node loses it over an import. */
const loading = new Set<AbortController>();
const [INVALID, INTERRUPTED] = [3, 130];
let realExit = process.exit;

class Exit extends Error {}

function exit(code?: number | string | null): never {
  const crash = running.getStore() ?? (code === INTERRUPTED ? undefined : [...loading][0]);
  // The call may come from the program that uses the library, or from a timer that the module set as it loaded. Either way, the run is unfinished.
  if (!crash) return realExit.call(process, Number(code ?? process.exitCode) || INVALID);
  const error = new Exit(`the module called process.exit(${code ?? ""})`);
  crash.abort(error.message);
  throw error;
}

function onUncaught(error: unknown): void {
  if (error instanceof Exit) return;
  for (const crash of open) crash.abort(`the module left an error uncaught: ${messageOf(error)}`);
}

export interface Container {
  /** Aborted, with the cause, once the module has done what would have ended its own process. */
  crashed: AbortSignal;
  /** Runs the module's code, and rejects with the cause if it crashes first. */
  run<T>(code: () => Promise<T>): Promise<T>;
  /** Says that the import is over. */
  loaded(): void;
  close(): void;
}

/** A module shares our process. Until `close`, what would end that process ends only the module. */
export function contain(): Container {
  const crash = new AbortController();
  const waiting = new Set<(cause: unknown) => void>();
  crash.signal.addEventListener("abort", () => {
    for (const reject of waiting) reject(crash.signal.reason);
  });
  if (open.size === 0) {
    realExit = process.exit;
    process.exit = exit;
    process.on("uncaughtException", onUncaught);
  }
  open.add(crash);
  loading.add(crash);
  return {
    crashed: crash.signal,
    run: (code) =>
      new Promise((resolve, reject) => {
        crash.signal.throwIfAborted();
        waiting.add(reject);
        running
          .run(crash, code)
          .then(resolve, reject)
          .finally(() => waiting.delete(reject));
      }),
    loaded: () => loading.delete(crash),
    close() {
      loading.delete(crash);
      if (!open.delete(crash) || open.size > 0) return;
      process.exit = realExit;
      process.off("uncaughtException", onUncaught);
    },
  };
}
