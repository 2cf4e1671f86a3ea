/** The header of a GGUF file, version 3. Every number is little-endian. */

const ALIGNMENT = 32;
const VALUE_TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const TENSOR_TYPES = { F32: 0, Q8_0: 8 };

export type Value =
  string | boolean | { uint32: number } | { float32: number } | { strings: string[] } | { int32s: number[] };
export type Metadata = Record<string, Value | undefined>;

export interface TensorInfo {
  name: string;
  /** Outermost first, as PyTorch has it. */
  shape: number[];
  type: keyof typeof TENSOR_TYPES;
  bytes: number;
}

/** The zeros that follow the header and each tensor. */
export function padding(bytes: number): Buffer {
  return Buffer.alloc((ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT);
}

export function ggufHeader(metadata: Metadata, tensors: TensorInfo[]): Buffer {
  const entries = Object.entries(metadata).flatMap(([key, value]) =>
    value === undefined ? [] : [Buffer.concat([text(key), ...typed(value)])],
  );
  const parts = [Buffer.from("GGUF"), uint32(3), uint64(tensors.length), uint64(entries.length), ...entries];
  let offset = 0;
  for (const { name, shape, type, bytes } of tensors) {
    parts.push(text(name), uint32(shape.length), ...shape.toReversed().map(uint64));
    parts.push(uint32(TENSOR_TYPES[type]), uint64(offset));
    offset += bytes + padding(bytes).length;
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header, padding(header.length)]);
}

function typed(value: Value): Buffer[] {
  const tag = (type: keyof typeof VALUE_TYPES): Buffer => uint32(VALUE_TYPES[type]);
  const array = (type: "string" | "int32", items: Buffer[]): Buffer[] => [
    tag("array"),
    tag(type),
    uint64(items.length),
    Buffer.concat(items),
  ];
  if (typeof value === "string") return [tag("string"), text(value)];
  if (typeof value === "boolean") return [tag("bool"), Buffer.of(Number(value))];
  if ("uint32" in value) return [tag("uint32"), uint32(value.uint32)];
  if ("float32" in value) return [tag("float32"), Buffer.from(Float32Array.of(value.float32).buffer)];
  if ("strings" in value) return array("string", value.strings.map(text));
  return array("int32", value.int32s.map(uint32));
}

function uint32(value: number): Buffer {
  return Buffer.from(Uint32Array.of(value).buffer);
}

function uint64(value: number): Buffer {
  return Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
}

function text(value: string): Buffer {
  return Buffer.concat([uint64(Buffer.byteLength(value)), Buffer.from(value)]);
}
