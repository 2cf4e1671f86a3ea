import { z } from "zod";
import { name } from "../../core/fields.ts";
import { validate } from "../../support/files/validate.ts";
import {
  answered,
  type Conversation,
  callPart,
  type Message,
  returned,
  said,
  UNNAMED,
} from "./conversation.ts";

const Call = z.object({ name: z.string(), arguments: z.unknown().optional() });
/** A tool's result in another provider's shape must not pass for a message with no text. */
const Part = z.object({
  type: z.enum(["text", "input_text", "output_text", "refusal", "image_url", "input_audio", "file"]),
  text: z.string().nullish(),
});
const ChatMessage = z.object({
  role: name(z.enum(["system", "developer", "user", "assistant", "tool", "function"])),
  content: z
    .preprocess(
      (value) => (typeof value === "string" ? [{ type: "text", text: value }] : (value ?? [])),
      z.array(Part),
    )
    .optional(),
  name: z.string().nullish(),
  tool_calls: z.array(z.object({ id: z.string().nullish(), function: Call })).nullish(),
  function_call: Call.nullish(),
  tool_call_id: z.string().nullish(),
});
const Chat = z.object({
  model: z.string().nullish(),
  messages: z.array(ChatMessage).min(1),
  tools: z
    .array(
      z.object({ function: z.object({ name: z.string(), description: z.string().nullish() }).optional() }),
    )
    .nullish(),
});

/** One line of a team's own log, in OpenAI's chat shape. It counts as clean and done. */
export function fromChat(value: unknown, source: string, suite: string): Conversation {
  const { model, messages, tools } = validate(
    Chat,
    value,
    (path) => `${source}: ${path.join(".") || "The line"}`,
  );
  const names = new Map<string, string>();
  const prompt = messages.map((message): Message => {
    const text = (message.content ?? []).flatMap((part) => part.text || []).join("\n");
    if (message.role === "user") return said(text);
    if (message.role === "system" || message.role === "developer") return { role: "system", content: text };
    if (message.role !== "assistant") {
      const id = message.tool_call_id ?? "";
      return returned(id, message.name ?? names.get(id) ?? UNNAMED, text);
    }
    const asked =
      message.tool_calls ?? (message.function_call ? [{ id: "", function: message.function_call }] : []);
    const calls = asked.map(({ id, function: call }) => callPart(id ?? "", call.name, call.arguments));
    for (const { toolCallId, toolName } of calls) names.set(toolCallId, toolName);
    return answered(text, calls);
  });
  return {
    source,
    model: model || UNNAMED,
    suite,
    outcome: "done",
    planted: [],
    prompt,
    tools: tools?.flatMap(({ function: tool }) =>
      tool
        ? { type: "function" as const, name: tool.name, description: tool.description ?? "", inputSchema: {} }
        : [],
    ),
  };
}
