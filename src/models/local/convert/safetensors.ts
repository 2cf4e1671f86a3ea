import { type FileHandle, open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { UsageError } from "../../../core/errors.ts";
import { isRecord, parseJson } from "../../../core/json.ts";
import { BYTES_PER_VALUE, type FloatType, toFloats } from "./numbers.ts";

const MAX_HEADER_BYTES = 100_000_000;
const Entry = z.object({
  dtype: z.string(),
  shape: z.array(z.int()),
  data_offsets: z.tuple([z.int(), z.int()]),
});

export interface StoredTensor {
  file: string;
  dtype: string;
  shape: number[];
  /** Where its data begins in the file. */
  start: number;
}

export function isWeightsFile(path: string): boolean {
  return /^model(-\d+-of-\d+)?\.safetensors$/.test(path);
}

/** Every tensor in a folder's safetensors files, by name. Only the headers are read. */
export async function listTensors(folder: string): Promise<Map<string, StoredTensor>> {
  const tensors = new Map<string, StoredTensor>();
  for (const file of (await readdir(folder)).filter(isWeightsFile).map((name) => join(folder, name))) {
    const handle = await open(file);
    try {
      const length = Number(Buffer.from(await read(handle, file, 0, 8)).readBigUInt64LE());
      if (length > MAX_HEADER_BYTES) throw damaged(file);
      const header = parseJson(Buffer.from(await read(handle, file, 8, length)).toString());
      if (!isRecord(header)) throw damaged(file);
      for (const [name, value] of Object.entries(header)) {
        if (name === "__metadata__") continue;
        const entry = Entry.safeParse(value).data;
        if (!entry) throw damaged(file);
        const start = 8 + length + entry.data_offsets[0];
        tensors.set(name, { file, dtype: entry.dtype, shape: entry.shape, start });
      }
    } finally {
      await handle.close();
    }
  }
  return tensors;
}

/** A tensor's values, `count` at a time, so that memory use does not grow with the model. */
export async function* readValues(
  { file, shape, start }: StoredTensor,
  type: FloatType,
  count: number,
): AsyncGenerator<Float32Array> {
  const total = shape.reduce((a, b) => a * b) * BYTES_PER_VALUE[type];
  const step = count * BYTES_PER_VALUE[type];
  const handle = await open(file);
  try {
    for (let done = 0; done < total; done += step) {
      yield toFloats(await read(handle, file, start + done, Math.min(step, total - done)), type);
    }
  } finally {
    await handle.close();
  }
}

async function read(handle: FileHandle, file: string, start: number, length: number): Promise<ArrayBuffer> {
  const bytes = new Uint8Array(length);
  const { bytesRead } = await handle.read(bytes, 0, length, start);
  if (bytesRead < length) throw damaged(file);
  return bytes.buffer;
}

function damaged(file: string): UsageError {
  return new UsageError(`${file} is cut short or is no safetensors file. Download it again.`);
}
