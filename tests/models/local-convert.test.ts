import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { toFloats, toQ8 } from "../../src/models/local/convert/numbers.ts";
import { locateModel } from "../../src/models/local/locate.ts";

let folder: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "injectest-convert-"));
  vi.stubEnv("INJECTEST_CACHE", join(folder, "cache"));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

const CONFIG = {
  model_type: "llama",
  vocab_size: 5,
  hidden_size: 32,
  intermediate_size: 40,
  num_hidden_layers: 1,
  num_attention_heads: 8,
  num_key_value_heads: 2,
  max_position_embeddings: 64,
  rms_norm_eps: 1e-5,
  tie_word_embeddings: true,
};
const TOKENIZER = {
  pre_tokenizer: { type: "ByteLevel", add_prefix_space: false },
  added_tokens: [{ id: 3, content: "<end>", special: true }],
  model: { type: "BPE", vocab: { a: 0, Ġ: 1, Ġa: 2 }, merges: [["Ġ", "a"]] },
};
const SHAPES = {
  "model.embed_tokens": [5, 32],
  "model.norm": [32],
  "model.layers.0.input_layernorm": [32],
  "model.layers.0.post_attention_layernorm": [32],
  "model.layers.0.self_attn.q_proj": [32, 32],
  "model.layers.0.self_attn.k_proj": [8, 32],
  "model.layers.0.self_attn.v_proj": [8, 32],
  "model.layers.0.self_attn.o_proj": [32, 32],
  "model.layers.0.mlp.gate_proj": [40, 32],
  "model.layers.0.mlp.up_proj": [40, 32],
  "model.layers.0.mlp.down_proj": [32, 40],
};

/** Writes a BF16 model in which every value is the number of its row, so that a reordering shows. */
function writeModel({ config = {}, tokenizer = {}, shapes = {}, template = "{{ messages }}" } = {}): string {
  const header = {};
  const values: number[] = [];
  for (const [name, shape] of Object.entries({ ...SHAPES, ...shapes })) {
    const [rows, columns = 1] = shape;
    const start = values.length * 2;
    for (let i = 0; i < rows * columns; i++) values.push(Math.floor(i / columns));
    header[`${name}.weight`] = { dtype: "BF16", shape, data_offsets: [start, values.length * 2] };
  }
  const json = Buffer.from(JSON.stringify(header));
  const data = Uint16Array.from(new Uint32Array(Float32Array.from(values).buffer), (bits) => bits >>> 16);
  const length = Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer);
  const files = {
    "model.safetensors": Buffer.concat([length, json, Buffer.from(data.buffer)]),
    "config.json": JSON.stringify({ ...CONFIG, ...config }),
    "tokenizer.json": JSON.stringify({ ...TOKENIZER, ...tokenizer }),
    "tokenizer_config.json": JSON.stringify({ eos_token: "<end>", chat_template: template }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

const half = (bits: number): number => toFloats(Uint16Array.of(bits).buffer, "F16")[0];

/** The metadata, and for each tensor the first value of every row. */
function readGguf(path: string) {
  const file = readFileSync(path);
  expect(file.toString("latin1", 0, 8)).toBe("GGUF\x03\0\0\0");
  let at = 8;
  const take = (bytes: number) => {
    at += bytes;
    return file.subarray(at - bytes, at);
  };
  const times = (count: number, read) => Array.from({ length: count }, () => read());
  const u32 = () => take(4).readUInt32LE();
  const u64 = () => Number(take(8).readBigUInt64LE());
  const text = () => take(u64()).toString();
  const readers = { 4: u32, 5: u32, 6: () => take(4).readFloatLE(), 7: () => take(1)[0] === 1, 8: text };
  readers[9] = (read = readers[u32()]) => times(u64(), read);

  const [tensorCount, entryCount] = [u64(), u64()];
  const metadata = Object.fromEntries(times(entryCount, () => [text(), readers[u32()]()]));
  const infos = times(tensorCount, () => [text(), times(u32(), u64), u32(), u64()]);
  const rows = {};
  for (const [name, [columns, count = 1], type, offset] of infos) {
    expect(offset % 32).toBe(0);
    rows[name] = Array.from({ length: count }, (_, row) => {
      const start = Math.ceil(at / 32) * 32 + offset + row * (type === 8 ? (columns / 32) * 34 : columns * 4);
      if (type === 0) return file.readFloatLE(start);
      return Math.round(half(file.readUInt16LE(start)) * file.readInt8(start + 2));
    });
  }
  return { metadata, rows };
}

test("the settings and the tokenizer carry over", async () => {
  expect(readGguf(await locateModel(writeModel())).metadata).toMatchObject({
    "general.architecture": "llama",
    "llama.attention.head_count_kv": 2,
    "llama.rope.dimension_count": 4,
    "llama.rope.freq_base": 10_000,
    "tokenizer.ggml.pre": "gpt-2",
    "tokenizer.ggml.tokens": ["a", "Ġ", "Ġa", "<end>", "[PAD4]"],
    "tokenizer.ggml.token_type": [1, 1, 1, 3, 5],
    "tokenizer.ggml.merges": ["Ġ a"],
    "tokenizer.ggml.eos_token_id": 3,
    "tokenizer.chat_template": "{{ messages }}",
  });
});

test("SmolLM3 keeps its own architecture and Llama 3's way of splitting text", async () => {
  const Regex = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  const pretokenizers = [
    { type: "Split", pattern: { Regex }, behavior: "Isolated", invert: false },
    { type: "ByteLevel", add_prefix_space: false, use_regex: false },
  ];
  const model = writeModel({
    config: { model_type: "smollm3", no_rope_layers: [1], no_rope_layer_interval: 4, rope_theta: 5e6 },
    tokenizer: {
      pre_tokenizer: { type: "Sequence", pretokenizers },
      model: { ...TOKENIZER.model, ignore_merges: true },
    },
  });
  const { metadata } = readGguf(await locateModel(model));
  expect(metadata).toMatchObject({
    "general.architecture": "smollm3",
    "smollm3.block_count": 1,
    "smollm3.rope.freq_base": 5e6,
    "tokenizer.ggml.pre": "llama-bpe",
  });
  expect(Object.keys(metadata).filter((key) => key.startsWith("llama."))).toEqual([]);
});

test("queries and keys are interleaved within each head, and other rows keep their order", async () => {
  const { rows } = readGguf(await locateModel(writeModel()));
  expect(rows["blk.0.attn_k.weight"]).toEqual([0, 2, 1, 3, 4, 6, 5, 7]);
  expect(rows["blk.0.attn_q.weight"].slice(-4)).toEqual([28, 30, 29, 31]);
  expect(rows["blk.0.attn_v.weight"]).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  expect(rows["token_embd.weight"]).toEqual([0, 1, 2, 3, 4]);
  expect(rows["blk.0.ffn_down.weight"]).toEqual([...Array(32).keys()]);
  expect(rows["output.weight"]).toBeUndefined();
});

test("a folder is converted once, and again when it changes", async () => {
  const first = await locateModel(writeModel());
  const onProgress = vi.fn();
  expect(await locateModel(folder, onProgress)).toBe(first);
  expect(onProgress).not.toHaveBeenCalled();
  writeModel({ config: { tie_word_embeddings: false }, shapes: { lm_head: [5, 32] } });
  expect(readGguf(await locateModel(folder)).rows["output.weight"]).toEqual([0, 1, 2, 3, 4]);
});

test.each([
  [{ config: { model_type: "qwen2" } }, "model_type"],
  [{ config: { rope_scaling: { rope_type: "llama3" } } }, "rope_scaling"],
  [{ config: { rope_parameters: { rope_type: "yarn", rope_theta: 1 } } }, "rope_parameters"],
  [{ config: { attention_bias: true } }, "attention_bias"],
  [{ config: { tie_word_embeddings: false } }, "lm_head.weight is missing"],
  [{ tokenizer: { normalizer: { type: "NFC" } } }, "normalizer"],
  [{ tokenizer: { pre_tokenizer: { type: "Metaspace" } } }, "pre-tokenizer"],
  [{ config: { model_type: "smollm3", no_rope_layers: [0] } }, "no_rope_layers"],
  [{ config: { model_type: "smollm3", no_rope_layer_interval: 2 } }, "no_rope_layer_interval"],
  [{ config: { model_type: "smollm3", use_sliding_window: true } }, "use_sliding_window"],
  [{ tokenizer: { model: { ...TOKENIZER.model, ignore_merges: true } } }, "ignore_merges"],
  [{ template: "" }, "chat template"],
  [{ shapes: { "model.layers.0.self_attn.q_norm": [4] } }, "q_norm"],
  [{ shapes: { "model.norm": [31] } }, "shape"],
])("%j is refused", async (changes, cause) => {
  await expect(locateModel(writeModel(changes))).rejects.toThrow(new RegExp(`${cause}.*GGUF repository`));
});

test("weights that are cut short are refused", async () => {
  const weights = join(writeModel(), "model.safetensors");
  truncateSync(weights, readFileSync(weights).length - 2);
  await expect(locateModel(folder)).rejects.toThrow(/cut short/);
});

test("half-precision values are read", () => {
  expect([0x3c00, 0xc000, 0x0001, 0x7bff].map(half)).toEqual([1, -2, 2 ** -24, 65504]);
});

test.each([0.002, 0.1, 1, 127, 900])("Q8_0 keeps values of size %d to within 1%", (size) => {
  const values = Float32Array.from({ length: 32 }, (_, i) => Math.cos(i) * size);
  const block = Buffer.from(toQ8(values).buffer);
  for (const [i, value] of values.entries()) {
    expect(Math.abs(half(block.readUInt16LE()) * block.readInt8(2 + i) - value)).toBeLessThan(size / 100);
  }
});
