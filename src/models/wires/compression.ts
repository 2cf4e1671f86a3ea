import type { IncomingHttpHeaders } from "node:http";
import zlib from "node:zlib";
import { entry } from "./wire.ts";

type Unpack = (bytes: Buffer, options: { maxOutputLength: number }) => Buffer;

const UNPACKERS: Record<string, Unpack | undefined> = {
  gzip: zlib.gunzipSync,
  deflate: zlib.inflateSync,
  br: zlib.brotliDecompressSync,
  // Node has it from 22.15.
  zstd: (zlib as { zstdDecompressSync?: Unpack }).zstdDecompressSync,
};

/** A body without its compression. The header that named it is taken out. */
export function unpacked(bytes: Buffer, headers: IncomingHttpHeaders, limitMiB: number): Buffer {
  const encoding = headers["content-encoding"]?.trim().toLowerCase() || "identity";
  if (encoding === "identity") return bytes;
  const unpack = entry(UNPACKERS, encoding);
  if (!unpack) throw new Error(`a body is compressed with ${encoding}, which it cannot read; turn that off`);
  delete headers["content-encoding"];
  try {
    return unpack(bytes, { maxOutputLength: limitMiB * 2 ** 20 });
  } catch {
    throw new Error(`a body is not valid ${encoding}, or unpacks to over ${limitMiB} MiB`);
  }
}
