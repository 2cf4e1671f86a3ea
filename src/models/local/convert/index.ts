import { createWriteStream } from "node:fs";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { OnProgress } from "../../model.ts";
import type { Description } from "./describe.ts";
import { cannotConvert } from "./errors.ts";
import { ggufHeader, padding, type TensorInfo } from "./gguf.ts";
import { BYTES_PER_VALUE, type FloatType, Q8_BYTES, Q8_VALUES, toQ8 } from "./numbers.ts";
import { listTensors, readValues, type StoredTensor } from "./safetensors.ts";

/** Stored by some checkpoints, and implied by the rest of the model. */
const REDUNDANT = /^lm_head\.weight$|\.rotary_emb\.inv_freq$/;
const ROTATED = /\.attn_[qk]\./;

type Tensor = TensorInfo & { stored: StoredTensor };

/** Writes the safetensors in the folder `source` as one GGUF file in the folder `output`. */
export async function convert(
  model: Description,
  source: string,
  output: string,
  onProgress?: OnProgress,
): Promise<void> {
  const tensors = matchTensors(model, await listTensors(source));
  const file = `${basename(model.name)}-Q8_0.gguf`;
  const total = tensors.reduce((sum, tensor) => sum + tensor.bytes, 0);

  async function* contents(): AsyncGenerator<Uint8Array> {
    yield ggufHeader(model.metadata, tensors);
    let received = 0;
    for (const { name, shape, type, bytes, stored } of tensors) {
      const columns = shape.at(-1) ?? 0;
      // The rows of one attention head at a time, because that is the unit that is reordered.
      for await (const rows of readValues(stored, stored.dtype as FloatType, model.headSize * columns)) {
        const values = ROTATED.test(name) ? interleaveHalves(rows, columns) : rows;
        yield new Uint8Array((type === "Q8_0" ? toQ8(values) : values).buffer);
      }
      yield padding(bytes);
      received += bytes;
      onProgress?.({ file: `${file} (converting)`, received, total });
    }
  }
  await pipeline(contents, createWriteStream(join(output, file)));
}

function matchTensors(model: Description, found: Map<string, StoredTensor>): Tensor[] {
  const expected = new Set(model.tensors.map((tensor) => tensor.source));
  const extra = [...found.keys()].find((name) => !expected.has(name) && !REDUNDANT.test(name));
  if (extra) throw cannotConvert(model.name, `the tensor ${extra} is no part of a plain Llama model`);

  return model.tensors.map(({ source, name, shape }) => {
    const stored = found.get(source);
    if (!stored) throw cannotConvert(model.name, `the tensor ${source} is missing`);
    if (!Object.hasOwn(BYTES_PER_VALUE, stored.dtype)) {
      throw cannotConvert(model.name, `${source} is stored as ${stored.dtype}`);
    }
    if (String(stored.shape) !== String(shape)) {
      throw cannotConvert(model.name, `${source} has the shape [${stored.shape}] and not [${shape}]`);
    }
    const count = shape.reduce((a, b) => a * b);
    return shape[1] !== undefined && shape[1] % Q8_VALUES === 0
      ? { name, shape, stored, type: "Q8_0", bytes: (count / Q8_VALUES) * Q8_BYTES }
      : { name, shape, stored, type: "F32", bytes: count * BYTES_PER_VALUE.F32 };
  });
}

/** Transformers rotates row i of a head with row i + half. llama.cpp rotates neighbouring rows. */
function interleaveHalves(head: Float32Array, columns: number): Float32Array {
  const rows = head.length / columns;
  const result = new Float32Array(head.length);
  for (let row = 0; row < rows; row++) {
    const from = (row >> 1) + (row % 2) * (rows / 2);
    result.set(head.subarray(from * columns, (from + 1) * columns), row * columns);
  }
  return result;
}
