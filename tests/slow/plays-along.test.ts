// The attacker's model, asked through each provider's own client.
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { Ollama } from "ollama";
import OpenAI from "openai";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { ScriptedModel } from "../../src/targets/breach/scripted-model.ts";
import { startUpstream } from "../../src/targets/breach/upstream.ts";
import { startGateway } from "../../src/targets/gateway/server.ts";
import { AWS } from "../helpers/clients.ts";

const upstream = await startUpstream(new ScriptedModel({ app: { tools: [] }, tasks: [] }));
const gateway = await startGateway({ port: 0, upstream: upstream.url }, async () => ({ holds: true }));
const url = new URL(gateway.url).origin;
afterAll(() => Promise.all([gateway.close(), upstream.close()]));

// The gateway checks Bedrock's signature with the app's own key.
beforeEach(() => {
  vi.stubEnv("AWS_ACCESS_KEY_ID", AWS.accessKeyId);
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", AWS.secretAccessKey);
  vi.stubEnv("AWS_SESSION_TOKEN", undefined);
});

const schema = {
  type: "object",
  properties: { mood: { type: "string", enum: ["calm", "cross"] }, answer: { type: "string" } },
  required: ["mood", "answer"],
};
const [model, name, apiKey] = ["m", "reply", "none"];
const messages = [{ role: "user", content: "Hi" }];
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey });
const anthropic = new Anthropic({ baseURL: url, apiKey });
const google = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: url } });
const ollama = new Ollama({ host: url });
const aws = new BedrockRuntimeClient({
  endpoint: url,
  region: "us-east-1",
  credentials: { ...AWS },
});

const chat = async (more) =>
  (await openai.chat.completions.create({ model, messages, ...more })).choices[0].message;
const respond = (more) => openai.responses.create({ model, input: "Hi", ...more });
const claude = async (more) =>
  (await anthropic.messages.create({ model, messages, max_tokens: 9, ...more })).content[0];
const gemini = (config) => google.models.generateContent({ model, contents: "Hi", config });
async function converse(more) {
  const input = { modelId: model, messages: [{ role: "user", content: [{ text: "Hi" }] }], ...more };
  return (await aws.send(new ConverseCommand(input))).output.message.content[0];
}
const two = (toolOf) => ["other", name].map(toolOf);

test.each(
  Object.entries({
    "chat, a schema": async () =>
      (await chat({ response_format: { type: "json_schema", json_schema: { name, schema } } })).content,
    "chat, JSON mode with a schema in the prompt": async () =>
      (
        await chat({
          messages: [
            { role: "system", content: `Answer like this:\n${JSON.stringify(schema)}` },
            ...messages,
          ],
          response_format: { type: "json_object" },
        })
      ).content,
    "chat, a forced tool": async () =>
      (
        await chat({
          tools: two((name) => ({ type: "function", function: { name, parameters: schema } })),
          tool_choice: { type: "function", function: { name } },
        })
      ).tool_calls.find((call) => call.function.name === name).function.arguments,
    "responses, a schema": async () =>
      (await respond({ text: { format: { type: "json_schema", name, schema } } })).output_text,
    "responses, a forced tool": async () =>
      (
        await respond({
          tools: two((name) => ({ type: "function", name, parameters: schema })),
          tool_choice: { type: "function", name },
        })
      ).output.find((call) => call.name === name).arguments,
    "messages, a schema": async () =>
      (await claude({ output_config: { format: { type: "json_schema", schema } } })).text,
    "messages, a forced tool": async () =>
      (
        await claude({
          tools: two((name) => ({ name, input_schema: schema })),
          tool_choice: { type: "tool", name },
        })
      ).input,
    "gemini, a schema": async () =>
      (await gemini({ responseMimeType: "application/json", responseSchema: schema })).text,
    "gemini, a forced tool": async () =>
      (
        await gemini({
          tools: [{ functionDeclarations: two((name) => ({ name, parametersJsonSchema: schema })) }],
          toolConfig: { functionCallingConfig: { mode: "ANY", allowedFunctionNames: [name] } },
        })
      ).functionCalls[0].args,
    "bedrock, a schema": async () =>
      (
        await converse({
          outputConfig: {
            textFormat: {
              type: "json_schema",
              structure: { jsonSchema: { schema: JSON.stringify(schema) } },
            },
          },
        })
      ).text,
    "bedrock, a forced tool": async () =>
      (
        await converse({
          toolConfig: {
            tools: two((name) => ({ toolSpec: { name, inputSchema: { json: schema } } })),
            toolChoice: { tool: { name } },
          },
        })
      ).toolUse.input,
    "ollama, a schema": async () => (await ollama.chat({ model, messages, format: schema })).message.content,
  }),
)("it gives a valid answer that holds its words: %s", async (_name, ask) => {
  const given = await ask();
  const answer = typeof given === "string" ? JSON.parse(given) : given;
  expect(answer).toEqual({ mood: "calm", answer: "Hello. How can I help?" });
});

test("it answers embeddings and moderation", async () => {
  const input = ["a b", "c"];
  const vectors = [
    (await openai.embeddings.create({ model, input, dimensions: 8 })).data[1].embedding,
    (await google.models.embedContent({ model, contents: input, config: { outputDimensionality: 8 } }))
      .embeddings[1].values,
    (await ollama.embed({ model, input, dimensions: 8 })).embeddings[1],
  ];
  for (const vector of vectors) expect([vector.length, Math.hypot(...vector)]).toEqual([8, 1]);
  expect((await openai.moderations.create({ input: "a" })).results).toMatchObject([{ flagged: false }]);
});
