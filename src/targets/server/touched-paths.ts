import { type FSWatcher, watch } from "node:fs";

/** Linux drops events once 16,384 are waiting. */
const MAX_EVENTS = 10_000;

/** Learns from the system which entries were touched, so that a call need not cost a scan of every file. */
export class TouchedPaths {
  readonly #watchers: FSWatcher[] = [];
  #paths: string[] = [];
  /** Only Linux has queued an event by the time that the write returns. */
  #isReliable = process.platform === "linux";

  /** Each of `folders` is a path from `top`, and is empty or ends in a slash. */
  constructor(top: string, folders: readonly string[]) {
    try {
      for (const folder of this.#isReliable ? folders : [])
        this.#watchers.push(
          watch(`${top}/${folder}`, { persistent: false }, (_kind, name) => {
            if (this.#paths.length < MAX_EVENTS) this.#paths.push(folder + name);
          }).on("error", () => this.close()),
        );
    } catch {
      // The system has a limit on watched folders.
      this.close();
    }
  }

  /** What was touched since this was last asked. Nothing, if that is not known. */
  take(): Set<string> | undefined {
    const paths = this.#paths.splice(0);
    return this.#isReliable && paths.length < MAX_EVENTS ? new Set(paths) : undefined;
  }

  close(): void {
    this.#isReliable = false;
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }
}
