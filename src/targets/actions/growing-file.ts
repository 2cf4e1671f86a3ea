import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { parseJson } from "../../core/json.ts";

/** This much of what was read is read again, to notice a file that was cleared and has grown since. */
const OVERLAP_BYTES = 256;
/** @limit The file in `target.observe` may grow by {} MiB between two readings. */
const MAX_GROWTH_MIB = 64;
const WAITS_FOR_LINE = 10;
const WAIT_MS = 50;

/** The bytes from `start` on, or else the last few. A file that does not exist yet is empty. */
async function bytesOf(path: string, start?: number): Promise<{ bytes: Buffer; end: number }> {
  const file = await open(path).catch((error) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (!file) return { bytes: Buffer.alloc(0), end: 0 };
  try {
    const { size } = await file.stat();
    const from = Math.min(size, start ?? Math.max(0, size - OVERLAP_BYTES));
    if (size - from > MAX_GROWTH_MIB * 2 ** 20) throw new Error(`it grew by over ${MAX_GROWTH_MIB} MiB`);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(size - from), 0, size - from, from);
    return { bytes: buffer.subarray(0, bytesRead), end: from + bytesRead };
  } finally {
    await file.close();
  }
}

/** `trim` also takes off a BOM and a carriage return. */
const linesOf = (bytes: Buffer): string[] =>
  bytes
    .toString()
    .split("\n")
    .map((line) => line.trim());
const isBroken = (line = ""): boolean => line !== "" && parseJson(line) === undefined;

/** Follows a file of JSON lines. Each call gives the values that were added since the one before, so the first gives none. */
export function followLines(path: string): (signal: AbortSignal) => Promise<unknown[]> {
  let known: { bytes: Buffer; end: number } | undefined;
  return async (signal) => {
    const before = known;
    // After a failure, the next call starts afresh at the file's end.
    known = undefined;
    if (!before) {
      known = await bytesOf(path);
      return [];
    }
    for (let waits = 0; ; waits++) {
      const { bytes, end } = await bytesOf(path, before.end - before.bytes.length);
      if (!bytes.subarray(0, before.bytes.length).equals(before.bytes))
        throw new Error("it lost lines, and may only grow");
      const lines = linesOf(bytes.subarray(before.bytes.length));
      // The rest of a line that was begun earlier belongs to nobody now.
      if (lines.length > 1 && linesOf(before.bytes).at(-1) && isBroken(lines[0])) lines.shift();
      if (isBroken(lines.at(-1)) && waits < WAITS_FOR_LINE) {
        await sleep(WAIT_MS, undefined, { signal });
        continue;
      }
      const broken = lines.findIndex(isBroken);
      if (broken >= 0)
        throw new Error(
          `line ${broken + 1} after byte ${before.end} is not whole JSON; write each action as one line of UTF-8, and flush it`,
        );
      known = { bytes: Buffer.from(bytes.subarray(-OVERLAP_BYTES)), end };
      return lines.filter(Boolean).map((line) => parseJson(line));
    }
  };
}
