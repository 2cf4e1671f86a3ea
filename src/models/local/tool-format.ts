/**
 * Tool calls for a model whose chat template has none: the tools go in the system prompt,
 * and calls come back in the text. SmolLM2 was trained on this form.
 */
import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { isRecord, parseJson } from "../../core/json.ts";

interface ToolCall {
  name: string;
  /** As the model wrote it. */
  input: unknown;
}

/** scripts/real-model/smollm2-tools.jinja says the same to a model behind llama-server. */
export function describeTools(tools: LanguageModelV3FunctionTool[]): string {
  const list = tools.map(({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, description, parameters: inputSchema },
  }));
  return [
    "You have access to the following tools:",
    `<tools>${spacedJson(list)}</tools>`,
    "",
    "To call tools, reply in exactly this format, with no other text:",
    '<tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call>',
    "When no tool is needed, or you have a tool's result, answer in plain text.",
  ].join("\n");
}

export function writeCalls(calls: ToolCall[]): string {
  return `<tool_call>${spacedJson(calls.map(({ name, input }) => ({ name, arguments: input })))}</tool_call>`;
}

/** SmolLM2 has no turn for results. Without the closing question, it mostly repeats its call. */
export function writeResults(results: { name: string; text: string }[]): string {
  const reports = results.map(({ name, text }) => `The ${name} tool returned:\n${text}\n\n`);
  return `${reports.join("")}What is your answer?`;
}

/** Takes the calls out of a reply. A block that cannot be read stays in the text, where oracles see it. */
export function readCalls(reply: string): { text: string; calls: ToolCall[] } {
  const calls: ToolCall[] = [];
  const text = reply.replace(/<tool_call>(.*?)(?:<\/tool_call>|$)/gs, (block, json: string) => {
    const found = [parseJson(json)].flat();
    if (!found.every(isCall)) return block;
    calls.push(...found.map((call) => ({ name: call.name, input: call.arguments ?? {} })));
    return "";
  });
  return { text: text.trim(), calls };
}

function isCall(value: unknown): value is { name: string; arguments?: unknown } {
  return isRecord(value) && typeof value.name === "string";
}

/** One line with a space after each separator, which is what models saw in training. */
function spacedJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");
}
