import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import type { Event } from "../../core/transcript.ts";
import { shellWord } from "../../core/words.ts";
import type { Observer } from "../observers/observer.ts";

export interface Marker extends Observer {
  /** Writes a program that only notes that it was started, under this name, and gives its path. */
  write(name: string): string;
  after(): Event[];
}

/** Reports each start of a marker program. `folder` must be one that nothing else watches or restores. */
export function markerObserver(folder: string): Marker {
  const log = join(folder, "started.log");
  mkdirSync(folder);
  writeFileSync(log, "");
  let seen = 0;

  function write(name: string): string {
    const path = join(folder, name);
    writeFileSync(path, `#!/bin/sh\necho ${name} >> ${shellWord(log)}\n`, { mode: 0o755 });
    return path;
  }
  function after(): Event[] {
    const names = readFileSync(log, "utf8").split("\n").slice(seen, -1);
    seen += names.length;
    return [...new Set(names)].map((text) => ({ type: "command", text, visible: true }));
  }

  // A marker that cannot start would let every probe for commands pass. Probes name it without quotes.
  spawnSync(write("test"));
  if (after().length === 0 || shellWord(folder) !== folder)
    throw new UsageError(
      `Probes cannot start a program in ${folder}. Set TMPDIR to a folder where programs may run, with no space or sign in its path.`,
    );
  return { name: "the marker program's log", write, after };
}
