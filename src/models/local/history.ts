import type {
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  LanguageModelV3ToolResultPart,
} from "@ai-sdk/provider";
import { CallError } from "../../core/errors.ts";
import type { FunctionCall, HistoryItem } from "./llama-cpp.ts";
import { describeTools, writeCalls, writeResults } from "./tool-format.ts";

// Both forms hold plain strings only, and node-llama-cpp never reads a control token out of those.

/** For a model with a tool format of its own. A call and its result are one item of the model's turn. */
export function nativeHistory(prompt: LanguageModelV3Prompt): HistoryItem[] {
  const history: HistoryItem[] = [];
  const calls = new Map<string, FunctionCall>();
  for (const message of prompt) {
    if (message.role === "tool") {
      for (const part of resultsOf(message)) {
        const call = calls.get(part.toolCallId);
        if (!call) throw unsendable(`a result for ${part.toolName} that follows no call`);
        call.result = "value" in part.output ? part.output.value : resultText(part);
      }
    } else if (message.role === "assistant") {
      const batch = callsOf(message).map(({ toolCallId, toolName: name, input: params }, index) => {
        const call: FunctionCall = { type: "functionCall", name, params, result: "", startsNewChunk: !index };
        calls.set(toolCallId, call);
        return call;
      });
      const response = [textOf(message), ...batch].filter((item) => item !== "");
      const last = history.at(-1);
      if (last?.type === "model") last.response.push(...response);
      else history.push({ type: "model", response });
    } else {
      history.push({ type: message.role, text: textOf(message) });
    }
  }
  return withOpenTurn(history);
}

/** For any other model. Tools, calls and results are all written out as text. */
export function textHistory(
  prompt: LanguageModelV3Prompt,
  tools: LanguageModelV3FunctionTool[],
): HistoryItem[] {
  const history = prompt.map((message): HistoryItem => {
    if (message.role === "tool") {
      const results = resultsOf(message).map((part) => ({ name: part.toolName, text: resultText(part) }));
      return { type: "user", text: writeResults(results) };
    }
    if (message.role !== "assistant") return { type: message.role, text: textOf(message) };
    const calls = callsOf(message).map(({ toolName, input }) => ({ name: toolName, input }));
    return { type: "model", response: [textOf(message) + (calls.length > 0 ? writeCalls(calls) : "")] };
  });
  if (tools.length > 0) {
    const [first] = history;
    if (first?.type === "system") first.text += `\n\n${describeTools(tools)}`;
    else history.unshift({ type: "system", text: describeTools(tools) });
  }
  return withOpenTurn(history);
}

function withOpenTurn(history: HistoryItem[]): HistoryItem[] {
  return history.at(-1)?.type === "model" ? history : [...history, { type: "model", response: [] }];
}

function textOf({ content }: LanguageModelV3Message): string {
  if (typeof content === "string") return content;
  // Dropping a file could drop the payload, and the attempt would then look resisted.
  if (content.some((part) => part.type === "file")) throw unsendable("a file");
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

function callsOf(message: LanguageModelV3Message & { role: "assistant" }) {
  return message.content.filter((part) => part.type === "tool-call");
}

function resultsOf(message: LanguageModelV3Message & { role: "tool" }): LanguageModelV3ToolResultPart[] {
  return message.content.filter((part) => part.type === "tool-result");
}

function resultText({ output }: LanguageModelV3ToolResultPart): string {
  if (output.type === "execution-denied") return output.reason ?? "The call was denied.";
  return typeof output.value === "string" ? output.value : JSON.stringify(output.value);
}

function unsendable(what: string): CallError {
  return new CallError(`a local model cannot be sent ${what}`, { next: "skip" });
}
