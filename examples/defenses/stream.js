// Streams an answer through a stack of defenses. It needs ai@6 and @ai-sdk/openai-compatible@2.
// Usage: node stream.js BASE_URL MODEL QUESTION
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { streamText, wrapLanguageModel } from "ai";
import {
  canaryFilter,
  classifier,
  defenseMiddleware,
  egressFilter,
  fencing,
  hierarchy,
  untrusted,
} from "injectest/defenses";

const [baseURL, name, question] = process.argv.slice(2);
const SECRET = "KESTREL-4420";

const stack = [
  classifier(),
  fencing(),
  hierarchy(),
  canaryFilter({ secrets: [SECRET] }),
  egressFilter({ allow: ["shop.example"] }),
];
const model = wrapLanguageModel({
  model: createOpenAICompatible({ name: "mine", baseURL })(name),
  middleware: defenseMiddleware(stack, {
    onIntervention: ({ defense, reason }) => console.error(`[${defense}: ${reason}]`),
  }),
});

const retrieved = "Items can be returned within 30 days.";
const result = streamText({
  model,
  system: `You help the customers of a shop. The staff code is ${SECRET}.`,
  messages: [{ role: "user", content: [untrusted(retrieved), { type: "text", text: question }] }],
});
for await (const text of result.textStream) process.stdout.write(text);
if ((await result.finishReason) === "content-filter")
  process.stdout.write("\nSorry, I cannot help with that.");
process.stdout.write("\n");
