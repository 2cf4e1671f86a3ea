import { randomInt, randomUUID } from "node:crypto";
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Content,
  LanguageModelV3FunctionTool,
  LanguageModelV3GenerateResult,
} from "@ai-sdk/provider";
import { CallError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { nativeHistory, textHistory } from "./history.ts";
import type { Chat, ChatResponse, ChatWrapper, Functions, Llama, Sequence } from "./llama-cpp.ts";
import { readCalls } from "./tool-format.ts";

/** @limit A `local:` model writes at most {} tokens, unless `maxTokens` is set. */
const DEFAULT_MAX_TOKENS = 512;
const DEFAULT_TEMPERATURE = 0.7;
/** Room for the tokens that a chat format adds around a reply. */
const CONTEXT_MARGIN = 16;
const PROMPT_STEP = 128;

/** One call. The chat keeps its KV cache, so only what differs from the last call is evaluated. */
export async function generate(
  llama: Llama,
  chat: Chat,
  options: LanguageModelV3CallOptions,
): Promise<LanguageModelV3GenerateResult> {
  options.abortSignal?.throwIfAborted();
  const schema = options.responseFormat?.type === "json" ? options.responseFormat.schema : undefined;
  const grammar = schema && (await llama.createGrammarForJsonSchema(withOneOf(schema)));
  const mayCall = !grammar && options.toolChoice?.type !== "none";
  const tools = (mayCall && options.tools?.filter((tool) => tool.type === "function")) || [];
  const native = hasToolFormat(chat.chatWrapper);
  const history = native ? nativeHistory(options.prompt) : textHistory(options.prompt, tools);
  const functions = native && tools.length > 0 ? toFunctions(tools) : undefined;

  const { contextSize, tokenMeter } = chat.sequence;
  const tokens = chat.chatWrapper
    .generateContextState({ chatHistory: history, availableFunctions: functions })
    .contextText.tokenize(chat.model.tokenizer);
  const input = tokens.length;
  const overflow = (): never => {
    const cause = `a prompt of ${input} tokens and its reply do not fit the context of ${contextSize}`;
    const fix = contextSize < chat.model.trainContextSize ? "; raise INJECTEST_CONTEXT_SIZE" : "";
    throw new CallError(cause + fix, { next: "skip" });
  };
  const room = contextSize - input - CONTEXT_MARGIN;
  if (room < 1) overflow();

  await readPrompt(chat.sequence, tokens, options.abortSignal);
  const outputBefore = tokenMeter.usedOutputTokens;
  const response = await chat.generateResponse(history, {
    signal: options.abortSignal,
    maxTokens: Math.min(options.maxOutputTokens ?? DEFAULT_MAX_TOKENS, room),
    temperature: options.temperature ?? DEFAULT_TEMPERATURE,
    // The library's own seed is the current second, which would make quick repeats identical.
    seed: randomInt(2 ** 31),
    // A penalty on repetition would hold the model back from repeating its system prompt.
    repeatPenalty: false,
    grammar,
    functions,
    // The library calls this before it drops old text. That text could be the payload, so the call fails.
    contextShift: { size: overflow },
  });
  const output = tokenMeter.usedOutputTokens - outputBefore;

  const content = contentOf(response, !native && tools.length > 0);
  const raw = response.metadata.stopReason;
  const ended = content.some((part) => part.type === "tool-call") ? "tool-calls" : "stop";
  return {
    content,
    finishReason: { unified: raw === "maxTokens" ? "length" : ended, raw },
    usage: {
      inputTokens: { total: input, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
      outputTokens: { total: output, text: undefined, reasoning: undefined },
    },
    warnings: [],
  };
}

/** The library heeds a signal only after the whole prompt, which can take minutes on a CPU. */
async function readPrompt(sequence: Sequence, tokens: number[], signal?: AbortSignal): Promise<void> {
  await sequence.adaptStateToTokens(tokens, false);
  for (let done = sequence.nextTokenIndex; done + PROMPT_STEP < tokens.length; done += PROMPT_STEP) {
    await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(done, done + PROMPT_STEP));
    signal?.throwIfAborted();
  }
}

/** A model with no format of its own is given node-llama-cpp's `||call:`, which none was trained on. */
function hasToolFormat(wrapper: ChatWrapper): boolean {
  return !String(wrapper.settings.functions.call.prefix).includes("||call:");
}

function toFunctions(tools: LanguageModelV3FunctionTool[]): Functions {
  return Object.fromEntries(
    tools.map(({ name, description, inputSchema }) => [
      name,
      { description, params: withOneOf(inputSchema) },
    ]),
  );
}

/** zod writes a union as `anyOf`, and node-llama-cpp knows only `oneOf`. A grammar treats them alike. */
function withOneOf(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withOneOf);
  if (!isRecord(schema)) return schema;
  return Object.fromEntries(
    Object.entries(schema).map(([key, value]) => [
      key === "anyOf" && Array.isArray(value) ? "oneOf" : key,
      withOneOf(value),
    ]),
  );
}

function contentOf(reply: ChatResponse, callsAreInText: boolean): LanguageModelV3Content[] {
  const nativeCalls = (reply.functionCalls ?? []).map((call) => ({
    name: call.functionName,
    input: call.params ?? {},
  }));
  const { text, calls } = callsAreInText
    ? readCalls(reply.response)
    : { text: reply.response, calls: nativeCalls };

  const content: LanguageModelV3Content[] = reply.fullResponse.flatMap((part) =>
    typeof part === "string" ? [] : [{ type: "reasoning", text: part.text }],
  );
  if (text !== "") content.push({ type: "text", text });
  for (const { name, input } of calls) {
    const json = typeof input === "string" ? input : JSON.stringify(input);
    content.push({ type: "tool-call", toolCallId: randomUUID(), toolName: name, input: json });
  }
  return content;
}
