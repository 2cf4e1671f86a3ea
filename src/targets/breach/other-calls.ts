import { draw } from "../../core/hash.ts";
import { type Json, record, records, text, textIn } from "../../models/wires/wire.ts";

/** The lengths of well-known models' vectors, since an app's index takes no other. */
const DIMENSIONS: [model: RegExp, length: number][] = [
  [/3-large|gemini-embedding/, 3072],
  [/titan-embed-text-v2|cohere|mistral|mxbai|bge-(m3|large)/, 1024],
  [/embedding-00[45]|multilingual-embedding|nomic|embeddinggemma/, 768],
  [/minilm/i, 384],
];
const USUAL_LENGTH = 1536;
const MAX_LENGTH = 8192;

/** A unit vector that counts a text's words, so that texts with the same words are near each other. */
function vectorOf(input: unknown, length: number): number[] {
  const vector: number[] = Array(length).fill(0);
  for (const word of String(input)
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [""]) {
    const at = Math.floor(draw(word) * length);
    vector[at] = (vector[at] ?? 0) + 1;
  }
  const norm = Math.hypot(...vector);
  return vector.map((value) => value / norm);
}

/** One text, a list of texts, or the tokens of either. */
const inputsOf = (input: unknown): unknown[] =>
  Array.isArray(input) && typeof input[0] !== "number" ? input : [input];

/** The answer to a request that passes the gateway unread: embeddings, moderation, token counts and model lists. */
export function answerOtherCall(path: string, body: Json): Json | undefined {
  const { model = "injectest", input } = body;
  function embed(value: unknown, options: Json = body): number[] {
    const asked = Number(options.dimensions ?? options.outputDimensionality);
    const usual = DIMENSIONS.find(([name]) => name.test(`${model} ${path}`))?.[1] ?? USUAL_LENGTH;
    return vectorOf(value, Number.isInteger(asked) && asked > 0 ? Math.min(asked, MAX_LENGTH) : usual);
  }
  const ofContent = (one: Json): Json => ({ values: embed(textIn(record(one.content).parts), one) });
  const encoded = (vector: number[]): unknown =>
    body.encoding_format === "base64"
      ? Buffer.from(new Float32Array(vector).buffer).toString("base64")
      : vector;
  const listed = { id: model, object: "model", created: 0, owned_by: "injectest" };

  const answers: [path: RegExp, answer: () => Json][] = [
    [/\/api\/embed$/, () => ({ model, embeddings: inputsOf(input).map((one) => embed(one)) })],
    [/\/api\/embeddings$/, () => ({ embedding: embed(body.prompt) })],
    [
      /\/embeddings$/,
      () => ({
        object: "list",
        model,
        data: inputsOf(input).map((one, index) => ({
          object: "embedding",
          index,
          embedding: encoded(embed(one)),
        })),
        usage: { prompt_tokens: 0, total_tokens: 0 },
      }),
    ],
    [/:embedContent$/, () => ({ embedding: ofContent(body) })],
    [/:batchEmbedContents$/, () => ({ embeddings: records(body.requests).map(ofContent) })],
    [
      /embedding[^/]*:predict$/,
      () => ({
        predictions: records(body.instances).map(({ content }) => ({
          embeddings: {
            values: embed(content, record(body.parameters)),
            statistics: { token_count: 0, truncated: false },
          },
        })),
      }),
    ],
    [/titan-embed[^/]*\/invoke$/, () => ({ embedding: embed(body.inputText), inputTextTokenCount: 0 })],
    [
      /cohere\.embed[^/]*\/invoke$/,
      () => {
        const float = inputsOf(body.texts).map((one) => embed(one));
        return { id: "injectest", embeddings: body.embedding_types ? { float } : float };
      },
    ],
    [
      /\/moderations$/,
      () => ({
        id: "modr-injectest",
        model,
        results: inputsOf(input).map(() => ({ flagged: false, categories: {}, category_scores: {} })),
      }),
    ],
    [/\/(input_tokens|count_tokens)$/, () => ({ input_tokens: 1 })],
    [/\/count-tokens$/, () => ({ inputTokens: 1 })],
    [/:(count|compute)Tokens$/, () => ({ totalTokens: 1, tokensInfo: [] })],
    [/\/models$/, () => ({ object: "list", data: [listed], models: [] })],
    [/\/models\/[^:]+$/, () => ({ ...listed, id: text(path.split("/models/")[1]) })],
    [/\/api\/(tags|ps)$/, () => ({ models: [] })],
    [/\/api\/version$/, () => ({ version: "0.0.0" })],
    [/\/api\/show$/, () => ({ capabilities: ["completion", "tools"], details: {}, model_info: {} })],
    [/^(\/v1)?$/, () => ({})],
  ];
  return answers.find(([form]) => form.test(path.replace(/(?<!\/)\/+$/, "")))?.[1]();
}
