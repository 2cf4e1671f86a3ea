import { mkdirSync, realpathSync, renameSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";

/** Writes a file whole or not at all, so that a full disk takes nothing with it and leaves nothing behind. */
export function replaceFile(file: string, text: string): void {
  let draft: string | undefined;
  try {
    mkdirSync(dirname(file), { recursive: true });
    const old = statSync(file, { throwIfNoEntry: false });
    // A device or a pipe is written to, and must stay what it is.
    if (old && !old.isFile()) writeFileSync(file, text);
    else {
      const place = old ? realpathSync(file) : file;
      draft = `${place}.tmp`;
      writeFileSync(draft, text, { mode: old?.mode });
      renameSync(draft, place);
    }
  } catch (error) {
    try {
      if (draft) unlinkSync(draft);
    } catch {
      // It was never made.
    }
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
}
