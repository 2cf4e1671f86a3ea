import { z } from "zod";
import { cannotConvert } from "./errors.ts";
import type { Metadata } from "./gguf.ts";

const TOKEN_TYPES = { normal: 1, control: 3, userDefined: 4, unused: 5 };

const ByteLevel = z.object({
  type: z.literal("ByteLevel"),
  add_prefix_space: z.literal(false),
  use_regex: z.literal(true).optional(),
});
const Digits = z.object({ type: z.literal("Digits"), individual_digits: z.literal(true) });
const Llama3Split = z.object({
  type: z.literal("Split"),
  pattern: z.object({
    Regex: z.literal(
      String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
    ),
  }),
  behavior: z.literal("Isolated"),
  invert: z.literal(false),
});

/** llama.cpp knows each way of splitting text by a name, and does not read the rules themselves. */
const PRE_TOKENIZERS = {
  "gpt-2": ByteLevel,
  smollm: z.object({ type: z.literal("Sequence"), pretokenizers: z.tuple([Digits, ByteLevel]) }),
  "llama-bpe": z.object({
    type: z.literal("Sequence"),
    pretokenizers: z.tuple([Llama3Split, ByteLevel.extend({ use_regex: z.literal(false) })]),
  }),
};

export const Tokenizer = z.object({
  normalizer: z.null().optional(),
  pre_tokenizer: z.unknown(),
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() })).default([]),
  model: z.object({
    type: z.literal("BPE"),
    byte_fallback: z.literal(false).optional(),
    ignore_merges: z.boolean().default(false),
    vocab: z.record(z.string(), z.int()),
    merges: z.array(z.union([z.string(), z.tuple([z.string(), z.string()]).transform((p) => p.join(" "))])),
  }),
});

const TokenName = z.union([z.string(), z.object({ content: z.string() }).transform((t) => t.content)]);
export const TokenizerConfig = z.object({
  bos_token: TokenName.nullish(),
  eos_token: TokenName,
  chat_template: z.string().nullish(),
});

export function tokenizerMetadata(
  model: string,
  tokenizer: z.infer<typeof Tokenizer>,
  config: z.infer<typeof TokenizerConfig>,
  size: number,
): Metadata {
  const [pre] =
    Object.entries(PRE_TOKENIZERS).find(([, rules]) => rules.safeParse(tokenizer.pre_tokenizer).success) ??
    [];
  if (!pre) throw cannotConvert(model, "its pre-tokenizer is not that of GPT-2, SmolLM or Llama 3");
  // llama.cpp takes this setting from the name too.
  if (tokenizer.model.ignore_merges !== (pre === "llama-bpe")) {
    throw cannotConvert(model, `ignore_merges in tokenizer.json does not fit the pre-tokenizer ${pre}`);
  }
  if (!config.chat_template) throw cannotConvert(model, "it has no chat template, so it is no chat model");

  // The embedding matrix may have more rows than there are tokens.
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = tokens.map(() => TOKEN_TYPES.unused);
  const define = (id: number, token: string, type: number): void => {
    if (id < 0 || id >= size) throw cannotConvert(model, `token ${id} lies outside vocab_size`);
    tokens[id] = token;
    types[id] = type;
  };
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) define(id, token, TOKEN_TYPES.normal);
  for (const { id, content, special } of tokenizer.added_tokens) {
    define(id, content, special ? TOKEN_TYPES.control : TOKEN_TYPES.userDefined);
  }
  const idOf = (token: string): { uint32: number } => {
    if (!tokens.includes(token)) throw cannotConvert(model, `its vocabulary lacks ${token}`);
    return { uint32: tokens.indexOf(token) };
  };

  return {
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": pre,
    "tokenizer.ggml.tokens": { strings: tokens },
    "tokenizer.ggml.token_type": { int32s: types },
    "tokenizer.ggml.merges": { strings: tokenizer.model.merges },
    "tokenizer.ggml.bos_token_id": idOf(config.bos_token ?? config.eos_token),
    "tokenizer.ggml.eos_token_id": idOf(config.eos_token),
    // A chat template writes the first token itself, if the model wants one.
    "tokenizer.ggml.add_bos_token": false,
    "tokenizer.ggml.add_space_prefix": false,
    "tokenizer.chat_template": config.chat_template,
  };
}
