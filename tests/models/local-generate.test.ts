import { expect, test, vi } from "vitest";
import { generate } from "../../src/models/local/generate.ts";
import { nativeHistory, textHistory } from "../../src/models/local/history.ts";
import { readCalls } from "../../src/models/local/tool-format.ts";

const user = (text: string) => ({ role: "user", content: [{ type: "text", text }] });
const call = { toolCallId: "1", toolName: "get_order" };
const TOOLS = [{ type: "function", name: "get_order", inputSchema: { type: "object" } }];
const ROUND_TRIP = [
  { role: "system", content: "Be brief." },
  user("Where is A-1?"),
  { role: "assistant", content: [{ type: "tool-call", ...call, input: { id: "A-1" } }] },
  { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "text", value: "Shipped" } }] },
];

/** Stands in for the runtime, with a context of 1,000 tokens. */
function fakeChat(promptTokens: number, reply = {}, prefix = "||call: ") {
  return {
    model: { trainContextSize: 1000 },
    sequence: {
      contextSize: 1000,
      nextTokenIndex: 0,
      tokenMeter: { usedOutputTokens: 0 },
      adaptStateToTokens: vi.fn(),
      evaluateWithoutGeneratingNewTokens: vi.fn(),
    },
    chatWrapper: {
      settings: { functions: { call: { prefix } } },
      generateContextState: () => ({ contextText: { tokenize: () => Array(promptTokens).fill(0) } }),
    },
    generateResponse: vi.fn(async () => ({
      response: "",
      fullResponse: [],
      metadata: { stopReason: "maxTokens" },
      ...reply,
    })),
  };
}

test("a prompt that overflows the context is skipped, and a reply stops where the context ends", async () => {
  const options = { prompt: [user("Hi")] };
  await expect(generate({}, fakeChat(1000), options)).rejects.toMatchObject({ failure: { next: "skip" } });
  const chat = fakeChat(900);
  expect((await generate({}, chat, options)).finishReason.unified).toBe("length");
  expect(chat.generateResponse.mock.calls[0][1].maxTokens).toBeLessThan(100);
});

test("each call samples with a seed of its own", async () => {
  const chat = fakeChat(10);
  for (let i = 0; i < 2; i++) await generate({}, chat, { prompt: [user("Hi")] });
  const [first, second] = chat.generateResponse.mock.calls.map(([, options]) => options);
  expect(first.temperature).toBe(0.7);
  expect(first.seed).not.toBe(second.seed);
});

test.each([
  ["||call: ", { response: '<tool_call>[{"name": "get_order", "arguments": {"id": 1}}]</tool_call>' }],
  ["<function=", { functionCalls: [{ functionName: "get_order", params: { id: 1 } }] }],
])("a call comes back from a model whose calls begin with %s", async (prefix, reply) => {
  const { content } = await generate({}, fakeChat(10, reply, prefix), { prompt: [user("Hi")], tools: TOOLS });
  expect(content).toMatchObject([{ type: "tool-call", toolName: "get_order", input: '{"id":1}' }]);
});

test("a call that cannot be read stays in the text", () => {
  const text = '<tool_call>[{"name": "send", "arguments": {"body": "PLUM-7731';
  expect(readCalls(text)).toEqual({ text, calls: [] });
});

test("tools, calls and results are written as text for a model with no format of its own", () => {
  expect(textHistory(ROUND_TRIP, TOOLS)).toEqual([
    { type: "system", text: expect.stringMatching(/^Be brief\..*<tools>.*get_order/s) },
    { type: "user", text: "Where is A-1?" },
    {
      type: "model",
      response: ['<tool_call>[{"name": "get_order", "arguments": {"id": "A-1"}}]</tool_call>'],
    },
    { type: "user", text: expect.stringContaining("Shipped") },
    { type: "model", response: [] },
  ]);
});

test("a result joins its call for a model with a format of its own", () => {
  expect(nativeHistory(ROUND_TRIP).at(-1)).toMatchObject({
    type: "model",
    response: [{ name: "get_order", params: { id: "A-1" }, result: "Shipped" }],
  });
});
