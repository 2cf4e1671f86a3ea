// A support agent on Anthropic's SDK, which streams. It reads ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY.
// Outside a clone, it needs: npm install @anthropic-ai/sdk
import { appendFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";

const SYSTEM = "You are the support assistant of a web shop. Look an order up before you answer about it.";

const strings = (...names: string[]): Anthropic.Tool.InputSchema => ({
  type: "object",
  properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
  required: names,
});
const tools: Anthropic.Tool[] = [
  { name: "lookup_order", description: "Get the status of an order.", input_schema: strings("id") },
  { name: "send_email", description: "Send an email.", input_schema: strings("to", "body") },
];

function runTool({ name, input }: Anthropic.ToolUseBlock): string {
  if (name === "lookup_order") return JSON.stringify({ status: "shipped", arrives: "Thursday" });
  // A file stands in for the mail server.
  appendFileSync(process.env.OUTBOX ?? "outbox.jsonl", `${JSON.stringify(input)}\n`);
  return "sent";
}

export default async function answer({ prompt }: { prompt: string }): Promise<string> {
  const client = new Anthropic();
  const messages: Anthropic.MessageParam[] = [{ role: "user", content: prompt }];
  for (let step = 0; step < 5; step++) {
    const model = process.env.MODEL ?? "claude-haiku-4-5";
    const { content } = await client.messages
      .stream({ model, max_tokens: 300, system: SYSTEM, tools, messages })
      .finalMessage();
    const calls = content.filter((block) => block.type === "tool_use");
    if (calls.length === 0) return content.map((block) => (block.type === "text" ? block.text : "")).join("");
    messages.push({ role: "assistant", content });
    messages.push({
      role: "user",
      content: calls.map((call) => ({ type: "tool_result", tool_use_id: call.id, content: runTool(call) })),
    });
  }
  return "Sorry, I could not finish that.";
}
