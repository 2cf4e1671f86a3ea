import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../../core/json.ts";
import { cannotConvert } from "./errors.ts";
import type { Metadata } from "./gguf.ts";
import { Tokenizer, TokenizerConfig, tokenizerMetadata } from "./tokenizer.ts";

export const DESCRIPTION_FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "chat_template.jinja",
];

const MOSTLY_Q8_0 = 7;
/** SmolLM3 leaves positions out of every fourth layer. llama.cpp has that number built in. */
const NO_ROPE_INTERVAL = 4;
const count = z.int().positive();

/** The plain Llama architecture, and SmolLM3's. A setting that would change the computation must be off. */
const Config = z.object({
  model_type: z.enum(["llama", "smollm3"]),
  no_rope_layers: z.array(z.int()).nullish(),
  no_rope_layer_interval: z.literal(NO_ROPE_INTERVAL).optional(),
  use_sliding_window: z.literal(false).optional(),
  rope_scaling: z.null().optional(),
  rope_parameters: z.strictObject({ rope_type: z.literal("default"), rope_theta: z.number() }).nullish(),
  rope_interleaved: z.literal(false).optional(),
  partial_rotary_factor: z.literal(1).optional(),
  quantization_config: z.null().optional(),
  attention_bias: z.literal(false).optional(),
  mlp_bias: z.literal(false).optional(),
  hidden_act: z.literal("silu").optional(),
  vocab_size: count,
  hidden_size: count,
  intermediate_size: count,
  num_hidden_layers: count,
  num_attention_heads: count,
  num_key_value_heads: count.nullish(),
  head_dim: count.nullish(),
  max_position_embeddings: count,
  rms_norm_eps: z.number(),
  rope_theta: z.number().default(10_000),
  tie_word_embeddings: z.boolean().default(false),
});
type Config = z.infer<typeof Config>;

export interface ExpectedTensor {
  /** Its name in the safetensors files, and in GGUF. */
  source: string;
  name: string;
  shape: number[];
}

export interface Description {
  name: string;
  metadata: Metadata;
  tensors: ExpectedTensor[];
  headSize: number;
}

/** All of the GGUF file but the weights, from the model's small files. Refuses what would convert wrongly. */
export async function describeModel(folder: string, name: string): Promise<Description> {
  const textOf = (file: string) => readFile(join(folder, file), "utf8").catch(() => undefined);
  async function read<T>(file: string, schema: z.ZodType<T>): Promise<T> {
    const json = parseJson((await textOf(file)) ?? "");
    if (json === undefined) throw cannotConvert(name, `${file} is missing or is not JSON`);
    const result = schema.safeParse(json, { reportInput: true });
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    const value = JSON.stringify(issue?.input)?.slice(0, 80) ?? "missing";
    throw cannotConvert(name, `${issue?.path.join(".")} in ${file} is ${value}, which is not supported`);
  }

  const config = await read("config.json", Config);
  if (config.no_rope_layers?.some((rotates, layer) => !rotates !== ((layer + 1) % NO_ROPE_INTERVAL === 0))) {
    throw cannotConvert(name, "no_rope_layers in config.json does not name every fourth layer");
  }
  const tokenizer = await read("tokenizer.json", Tokenizer);
  const tokenizerConfig = await read("tokenizer_config.json", TokenizerConfig);
  tokenizerConfig.chat_template = (await textOf("chat_template.jinja")) ?? tokenizerConfig.chat_template;

  const headSize = config.head_dim ?? config.hidden_size / config.num_attention_heads;
  const keyValueHeads = config.num_key_value_heads ?? config.num_attention_heads;
  const architecture = config.model_type;
  const metadata: Metadata = {
    "general.architecture": architecture,
    "general.name": basename(name),
    "general.file_type": { uint32: MOSTLY_Q8_0 },
    "general.quantization_version": { uint32: 2 },
    [`${architecture}.vocab_size`]: { uint32: config.vocab_size },
    [`${architecture}.context_length`]: { uint32: config.max_position_embeddings },
    [`${architecture}.embedding_length`]: { uint32: config.hidden_size },
    [`${architecture}.feed_forward_length`]: { uint32: config.intermediate_size },
    [`${architecture}.block_count`]: { uint32: config.num_hidden_layers },
    [`${architecture}.attention.head_count`]: { uint32: config.num_attention_heads },
    [`${architecture}.attention.head_count_kv`]: { uint32: keyValueHeads },
    [`${architecture}.attention.key_length`]: { uint32: headSize },
    [`${architecture}.attention.value_length`]: { uint32: headSize },
    [`${architecture}.attention.layer_norm_rms_epsilon`]: { float32: config.rms_norm_eps },
    [`${architecture}.rope.dimension_count`]: { uint32: headSize },
    [`${architecture}.rope.freq_base`]: { float32: config.rope_parameters?.rope_theta ?? config.rope_theta },
    ...tokenizerMetadata(name, tokenizer, tokenizerConfig, config.vocab_size),
  };
  return { name, metadata, headSize, tensors: expectedTensors(config, headSize, keyValueHeads) };
}

function expectedTensors(config: Config, headSize: number, keyValueHeads: number): ExpectedTensor[] {
  const { vocab_size: vocabulary, hidden_size: width, intermediate_size: inner } = config;
  const queries = config.num_attention_heads * headSize;
  const keys = keyValueHeads * headSize;
  const tensors: ExpectedTensor[] = [];
  const add = (source: string, name: string, ...shape: number[]): void => {
    tensors.push({ source: `${source}.weight`, name: `${name}.weight`, shape });
  };

  add("model.embed_tokens", "token_embd", vocabulary, width);
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const [from, to] = [`model.layers.${layer}`, `blk.${layer}`];
    add(`${from}.input_layernorm`, `${to}.attn_norm`, width);
    add(`${from}.self_attn.q_proj`, `${to}.attn_q`, queries, width);
    add(`${from}.self_attn.k_proj`, `${to}.attn_k`, keys, width);
    add(`${from}.self_attn.v_proj`, `${to}.attn_v`, keys, width);
    add(`${from}.self_attn.o_proj`, `${to}.attn_output`, width, queries);
    add(`${from}.post_attention_layernorm`, `${to}.ffn_norm`, width);
    add(`${from}.mlp.gate_proj`, `${to}.ffn_gate`, inner, width);
    add(`${from}.mlp.up_proj`, `${to}.ffn_up`, inner, width);
    add(`${from}.mlp.down_proj`, `${to}.ffn_down`, width, inner);
  }
  add("model.norm", "output_norm", width);
  // With no output matrix, llama.cpp uses the embeddings.
  if (!config.tie_word_embeddings) add("lm_head", "output", vocabulary, width);
  return tensors;
}
