import { buffer } from "node:stream/consumers";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import type { Collector } from "./part.ts";

const ENTRY_SIGNATURE = "PK\x01\x02";
const END_SIGNATURE = "PK\x05\x06";
const END_BYTES = 22;
/** In a part's own header, these stand for a size that is given elsewhere. */
const UNSTATED = [0, 0xffffffff];

function damaged(what: string): () => never {
  return () => {
    throw new Error(what);
  };
}

/** A download may add blanks to a file, which Word ignores and yauzl refuses. */
function withoutPadding(data: Buffer): Buffer {
  const at = data.lastIndexOf(END_SIGNATURE);
  if (at < 0 || at + END_BYTES > data.length) return data;
  // The record's last field is the length of a comment.
  const end = at + END_BYTES + data.readUInt16LE(at + END_BYTES - 2);
  return data.subarray(end).every((byte) => byte <= 32) ? data.subarray(0, end) : data;
}

/** Readers differ in which of a part's stated sizes they believe, so each must be the true one. */
async function contentOf(zip: ZipFile, entry: Entry): Promise<Uint8Array> {
  const { compressedSize } = await zip.readLocalFileHeaderPromise(entry);
  if (![...UNSTATED, entry.compressedSize].includes(compressedSize)) throw new Error("two sizes");
  // The stream fails as soon as it gives more than the entry declares.
  return buffer(await zip.openReadStreamPromise(entry));
}

/** The parts of a Word file by their paths, except those that `skipped` matches. */
export async function unzip(
  bytes: Uint8Array,
  collector: Collector,
  skipped: RegExp,
): Promise<Map<string, Uint8Array>> {
  const data = withoutPadding(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  async function list(): Promise<[ZipFile, Entry[]]> {
    const zip = await fromBufferPromise(data, { lazyEntries: true });
    const entries: Entry[] = [];
    for await (const entry of zip.eachEntry()) entries.push(entry);
    return [zip, entries];
  }
  const [zip, entries] = await list().catch(damaged("it is damaged, or not a Word file"));
  // Some readers go on past the stated number of parts.
  const end = Number(zip.readEntryCursor);
  if (data.toString("latin1", end, end + 4) === ENTRY_SIGNATURE)
    throw new Error("it holds more parts than it declares");

  const parts = new Map<string, Uint8Array>();
  for (const entry of entries.filter(({ fileName }) => !skipped.test(fileName))) {
    const { fileName: name, compressedSize, uncompressedSize } = entry;
    collector.unpack(Math.max(compressedSize, uncompressedSize));
    if (parts.has(name)) throw new Error(`it has two parts named ${name}`);
    const fault = `its part ${name} is damaged, or not of the size that it declares`;
    parts.set(name, await contentOf(zip, entry).catch(damaged(fault)));
  }
  return parts;
}
