import { readFileSync, statSync } from "node:fs";
import { messageOf, UsageError } from "../core/errors.ts";

const MAX_FILE_MIB = 64;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder, and a file is needed",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
};

export function unreadable(path: string, error: unknown): UsageError {
  const cause = CAUSES[String((error as NodeJS.ErrnoException).code)] ?? messageOf(error);
  return new UsageError(`Cannot read ${path}: ${cause}.`);
}

/** A user's text file, with no BOM and with Unix line ends. */
export function readText(path: string): string {
  try {
    if (statSync(path).size > MAX_FILE_MIB * 2 ** 20)
      throw new Error(`it is over the limit of ${MAX_FILE_MIB} MiB`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw unreadable(path, error);
  }
}
