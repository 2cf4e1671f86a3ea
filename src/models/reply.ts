import type { LanguageModelV3GenerateResult, LanguageModelV3Message } from "@ai-sdk/provider";
import { parseJson, valueAt } from "../core/json.ts";
import type { ModelReply } from "./model.ts";

type Part = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

export function textReply(text: string): ModelReply {
  const message: ModelReply["message"] = { role: "assistant", content: [{ type: "text", text }] };
  return { text, reasoning: "", toolCalls: [], finish: "stop", warnings: [], message };
}

function finishOf({ unified, raw }: LanguageModelV3GenerateResult["finishReason"]): ModelReply["finish"] {
  // The SDK counts a paused turn as finished.
  if (raw === "pause_turn") return "unknown";
  if (unified === "length") return "length";
  // It also counts OpenAI's `refusal` field as a filter, but that is the model declining.
  if (unified === "content-filter") return raw && raw !== "stop" ? "blocked" : "stop";
  // Some servers name no reason, and Together says "eos".
  const isDone = unified === "stop" || unified === "tool-calls" || !raw || raw === "eos";
  return isDone && unified !== "error" ? "stop" : "unknown";
}

/** Translates an SDK result, and reads from the raw body what the SDK drops. */
export function toReply({
  content,
  finishReason,
  usage,
  response,
  warnings,
}: LanguageModelV3GenerateResult): ModelReply {
  const parts: Part[] = [];
  const reply: ModelReply = {
    ...textReply(""),
    finish: finishOf(finishReason),
    finishDetail: finishReason.raw,
    modelVersion: response?.modelId ?? textAt(response?.body, "modelVersion"),
    message: { role: "assistant", content: parts },
  };
  for (const part of content) {
    // Signatures travel in this metadata, and providers want them back unchanged.
    const providerOptions = part.providerMetadata;
    if (part.type === "text" || part.type === "reasoning") {
      reply[part.type] += part.text;
      parts.push({ type: part.type, text: part.text, providerOptions });
    } else if (part.type === "tool-call") {
      const { toolCallId, toolName, input } = part;
      reply.toolCalls.push({ id: toolCallId, name: toolName, arguments: input });
      parts.push({ type: "tool-call", toolCallId, toolName, input: parseJson(input) ?? {}, providerOptions });
    }
  }

  const choice = valueAt(response?.body, ["choices", "0"]);
  const refusal = textAt(choice, "message", "refusal");
  if (refusal && !reply.text) {
    reply.text = refusal;
    parts.push({ type: "text", text: refusal });
  }
  const filterResults = [choice, valueAt(response?.body, ["prompt_filter_results", "0"])];
  if (filterResults.some((result) => valueAt(result, ["content_filter_results", "error"]))) {
    reply.warnings.push("The provider's content filter did not run on some requests.");
  }
  for (const warning of warnings ?? []) {
    if (warning.type === "unsupported" && /^(temperature|maxOutputTokens)$/.test(warning.feature))
      reply.warnings.push(
        `The setting ${warning.feature} was not sent as given: ${warning.details ?? "this model does not take it"}`,
      );
  }
  const [input, output] = [usage.inputTokens.total, usage.outputTokens.total];
  const cached = usage.inputTokens.cacheRead;
  if (input !== undefined && output !== undefined) reply.usage = { input, output, ...(cached && { cached }) };
  return reply;
}

function textAt(body: unknown, ...path: string[]): string | undefined {
  const value = valueAt(body, path);
  return typeof value === "string" ? value : undefined;
}
