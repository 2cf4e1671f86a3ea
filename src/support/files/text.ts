import { readFileSync, statSync } from "node:fs";
import { messageOf, UsageError } from "../../core/errors.ts";

/**
 * @limit A config, corpus, document or baseline file, or a text file for `detect`, may have {} MiB. A larger
 * one is exit 2.
 */
export const MAX_FILE_MIB = 64;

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

export function toText(path: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw unreadable(path, error);
  }
}

function checkSize(bytes: number): void {
  if (bytes > MAX_FILE_MIB * 2 ** 20) throw new Error(`it is over the limit of ${MAX_FILE_MIB} MiB`);
}

export function readBytes(path: string): Buffer {
  try {
    checkSize(statSync(path).size);
    return readFileSync(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** A user's text file, with no BOM and with Unix line ends. */
export function readText(path: string, { keepLineEnds = false } = {}): string {
  const text = toText(path, readBytes(path));
  return keepLineEnds ? text : text.replace(/\r\n?/g, "\n");
}

export const readStandardInput = async (): Promise<string> => toText("standard input", await readPiped());

export async function readPiped(): Promise<Buffer> {
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of process.stdin) {
      size += chunk.length;
      checkSize(size);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw unreadable("standard input", error);
  }
}
