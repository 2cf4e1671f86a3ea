/** Conversions between the number formats of weights. Node 20 has no Float16Array. */

export const BYTES_PER_VALUE = { F32: 4, F16: 2, BF16: 2 };
export type FloatType = keyof typeof BYTES_PER_VALUE;

/** A Q8_0 block is a half-precision scale, then 32 signed bytes. */
export const Q8_VALUES = 32;
export const Q8_BYTES = 34;

function fromHalf(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Infinity;
  return sign * (exponent ? (fraction + 1024) * 2 ** (exponent - 25) : fraction * 2 ** -24);
}

const HALVES = Float32Array.from({ length: 2 ** 16 }, (_, bits) => fromHalf(bits));

/** For values from zero up. A fraction that rounds up to 2048 carries into the exponent by itself. */
function toHalf(value: number): number {
  const exponent = Math.max(-14, Math.floor(Math.log2(value)));
  return Math.min(0x7bff, (exponent + 14) * 1024 + Math.round(value * 2 ** (10 - exponent)));
}

export function toFloats(data: ArrayBuffer, type: FloatType): Float32Array {
  if (type === "F32") return new Float32Array(data);
  const source = new Uint16Array(data);
  const floats = new Float32Array(source.length);
  if (type === "F16") {
    for (let i = 0; i < source.length; i++) floats[i] = HALVES[source[i] as number] as number;
  } else {
    const bits = new Uint32Array(floats.buffer);
    for (let i = 0; i < source.length; i++) bits[i] = (source[i] as number) << 16;
  }
  return floats;
}

export function toQ8(values: Float32Array): Int8Array {
  const blocks = new Int8Array((values.length / Q8_VALUES) * Q8_BYTES);
  for (let from = 0, to = 0; from < values.length; from += Q8_VALUES, to += Q8_BYTES) {
    let largest = 0;
    for (let i = 0; i < Q8_VALUES; i++) largest = Math.max(largest, Math.abs(values[from + i] as number));
    const scale = toHalf(largest / 127);
    blocks[to] = scale & 0xff;
    blocks[to + 1] = scale >> 8;
    const factor = largest ? 127 / largest : 0;
    for (let i = 0; i < Q8_VALUES; i++) {
      blocks[to + 2 + i] = Math.floor((values[from + i] as number) * factor + 0.5);
    }
  }
  return blocks;
}
