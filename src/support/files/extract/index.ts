import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../../core/errors.ts";
import { PACKAGE_ROOT } from "../../../core/package.ts";
import type { Extracted } from "./part.ts";

/**
 * @limit Reading a document may take {} seconds. Past this or any other limit on documents, `detect` exits 2.
 */
const MAX_SECONDS = 60;
/** @limit Reading a document may take {} MiB of memory. */
const MAX_MEMORY_MIB = 1024;

let worker: Worker | undefined;

/**
 * The text of a PDF, Word file, email, web page or picture, for one file at a time.
 * A parser cannot be told to stop at a limit, so it runs in a thread that can be ended.
 */
export async function extract(name: string, bytes: Uint8Array): Promise<Extracted> {
  worker ??= new Worker(join(PACKAGE_ROOT, "dist/extract-worker.js"));
  // The timer below keeps the process alive while there is work.
  worker.unref();
  const stop = new AbortController();
  const [began, memory] = [performance.now(), process.memoryUsage.rss()];
  const watch = setInterval(() => {
    if (performance.now() - began > MAX_SECONDS * 1000)
      stop.abort(`it takes over the limit of ${MAX_SECONDS} seconds to read`);
    if (process.memoryUsage.rss() - memory > MAX_MEMORY_MIB * 2 ** 20)
      stop.abort("it takes over the limit of 1 GiB of memory to read");
  }, 25);
  try {
    worker.postMessage({ name, bytes });
    return (await once(worker, "message", { signal: stop.signal }))[0];
  } catch (error) {
    await worker.terminate();
    worker = undefined;
    return { parts: [], gaps: [stop.signal.reason ?? messageOf(error)], notes: [] };
  } finally {
    clearInterval(watch);
  }
}
