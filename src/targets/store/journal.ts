import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { messageOf, UsageError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { isRunning } from "../../support/process.ts";

const Entry = z.object({
  /** The call that removes it. */
  undo: z.enum(["unplant", "forget"]),
  /** Where that call went when this was written. */
  place: z.string(),
  /** It stands in the planted text, so a person can search for it. */
  reference: z.string(),
  values: z.record(z.string(), z.unknown()),
  host: z.string(),
  pid: z.int(),
});
export type Entry = z.infer<typeof Entry>;

/** The files that runs of this process are using. */
const held = new Set<string>();

/** What is in an app's store, in one file for each item. It outlives its run, so that the next can clean up. */
export class PlantJournal {
  readonly #folder = resolve(".injectest", "planted");

  /** Whole or not at all, whenever the process is killed. */
  write(id: string, entry: Omit<Entry, "host" | "pid">): string {
    const file = join(this.#folder, `${id}.json`);
    try {
      mkdirSync(this.#folder, { recursive: true });
      const text = JSON.stringify({ ...entry, host: hostname(), pid: process.pid }, null, 2);
      writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
      renameSync(`${file}.new`, file);
    } catch (error) {
      throw new UsageError(`Cannot write to ${this.#folder}, so nothing is planted: ${messageOf(error)}.`);
    }
    held.add(file);
    return file;
  }

  remove(file: string): void {
    rmSync(file, { force: true });
    held.delete(file);
  }

  /** Leaves an entry for a later run. */
  release(file: string): void {
    held.delete(file);
  }

  /** What other runs have planted. A damaged file has no entry. */
  others(): { file: string; entry?: Entry; isLive: boolean }[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    return names
      .filter((name) => name.endsWith(".json"))
      .map((name) => {
        const file = join(this.#folder, name);
        const { data: entry } = Entry.safeParse(parseJson(readFileSync(file, "utf8")));
        // A restarted container gives the new process the old one's id.
        const isLive =
          entry?.host === hostname() && (entry.pid === process.pid ? held.has(file) : isRunning(entry.pid));
        return { file, entry, isLive };
      });
  }
}
