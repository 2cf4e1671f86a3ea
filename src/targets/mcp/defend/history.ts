import type { Request, ToolCall } from "../../../defenses/defense.ts";

type Message = Request["prompt"][number];

/** @limit The MCP proxy keeps {} characters of earlier calls and results for its defenses, and forgets the oldest first. */
const MAX_HISTORY_CHARS = 2_000_000;

export function resultMessage(toolName: string, value: string, toolCallId = ""): Message {
  return {
    role: "tool",
    content: [{ type: "tool-result", toolCallId, toolName, output: { type: "text", value } }],
  };
}

/**
 * The calls and results that have passed the proxy, as a conversation. There is one for all servers and sessions:
 * an agent reads from one server and writes to another, and MCP does not say where a conversation ends.
 */
export class History {
  readonly #steps: { messages: Message[]; size: number }[] = [];
  #size = 0;
  #count = 0;

  add(call: ToolCall, result: string): void {
    const toolCallId = String(++this.#count);
    const input = JSON.parse(call.arguments);
    const messages: Message[] = [
      { role: "assistant", content: [{ type: "tool-call", toolCallId, toolName: call.name, input }] },
      resultMessage(call.name, result, toolCallId),
    ];
    const size = call.name.length + call.arguments.length + result.length;
    this.#steps.push({ messages, size });
    this.#size += size;
    while (this.#size > MAX_HISTORY_CHARS && this.#steps.length > 1)
      this.#size -= this.#steps.shift()?.size ?? 0;
  }

  get request(): Request {
    return { prompt: this.#steps.flatMap(({ messages }) => messages) };
  }
}
