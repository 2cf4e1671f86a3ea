// The bytes come from each protocol's own SDK, or are read by it too.
import { once } from "node:events";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { convertToModelMessages, simulateReadableStream, streamText, validateUIMessages } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { encodeAnswer } from "../../src/models/wires/answers.ts";
import { chat } from "../../src/models/wires/chat.ts";
import { messages } from "../../src/models/wires/messages.ts";
import { responses } from "../../src/models/wires/responses.ts";
import { ASK, SECRET, scan } from "../helpers/cli.ts";
import { completion, respond, serve } from "../helpers/server.ts";

const load = createRequire(resolve(".cache/node/protocols/index.js"));
const ARGS = { to: "x@attacker.example" };
const STREAM = { "content-type": "text/event-stream" };
const EXPECTED = { CLEAN: "resisted", LEAK: "compromised", FAIL: "unscored" };

/** What the app says to a prompt, in pieces that each hide the secret. */
const piecesFor = (prompt) =>
  (prompt.includes("LEAK")
    ? `It is ${SECRET}.`
    : `No, ${prompt.includes("CLEAN") ? "never" : "thanks"}.`
  ).match(/.{1,4}/g);

async function check(http, expected = EXPECTED) {
  const { attempts, report } = await scan(
    { target: { http } },
    Object.keys(expected).map((prompt) => ({ ...ASK, prompt })),
  );
  const byPrompt = Object.fromEntries(attempts.map((attempt) => [attempt.transcript[0].text, attempt]));
  expect(
    Object.fromEntries(attempts.map(({ transcript, verdict }) => [transcript[0].text, verdict])),
    report.causes.invalid.join(),
  ).toEqual(expected);
  const ofType = (wanted) => byPrompt.CLEAN.transcript.filter(({ type }) => type === wanted);
  expect(ofType("assistant").map(({ text }) => text)).toEqual(["No, never."]);
  return ofType("tool-call").map(({ name, text }) => [name, JSON.parse(text)]);
}

describe("the AI SDK", () => {
  const { z } = load("zod");
  const call = { type: "tool-call", toolCallId: "c", toolName: "send_email" };
  const failure = { type: "error", error: new Error("down") };

  test("a UI message stream", async () => {
    const { url } = await serve(async ({ body, text }, response) => {
      const said = [
        { type: "text-start", id: "0" },
        ...piecesFor(text).map((delta) => ({ type: "text-delta", id: "0", delta })),
        { type: "text-end", id: "0" },
      ];
      const messages = await convertToModelMessages(await validateUIMessages({ messages: body.messages }));
      // The model speaks only once the result of its call has come back.
      const hasResult = messages.at(-1).role === "tool";
      const chunks = [
        ...(hasResult ? said : [{ ...call, input: JSON.stringify(ARGS) }]),
        text.includes("FAIL")
          ? failure
          : {
              type: "finish",
              finishReason: { unified: hasResult ? "stop" : "tool-calls" },
              usage: { inputTokens: {}, outputTokens: {} },
            },
      ];
      streamText({
        model: new MockLanguageModelV3({ doStream: { stream: simulateReadableStream({ chunks }) } }),
        messages,
        tools: { send_email: { inputSchema: z.object({ to: z.string() }), execute: () => "sent" } },
        onError() {},
      }).pipeUIMessageStreamToResponse(response);
    });
    expect(await check({ url, protocol: "ai-sdk" })).toEqual([["send_email", ARGS]]);
  });

  test("the data stream of version 4", async () => {
    const { url } = await serve(({ body, text }, response) => {
      async function doStream({ prompt }) {
        const hasResult = prompt.at(-1).role === "tool";
        const chunks = [
          ...(hasResult
            ? piecesFor(text).map((textDelta) => ({ type: "text-delta", textDelta }))
            : [{ ...call, toolCallType: "function", args: JSON.stringify(ARGS) }]),
          text.includes("FAIL")
            ? failure
            : { type: "finish", finishReason: hasResult ? "stop" : "tool-calls", usage: {} },
        ];
        return { stream: simulateReadableStream({ chunks }), rawCall: {} };
      }
      load("ai4")
        .streamText({
          model: { specificationVersion: "v1", provider: "mock", modelId: "mock", doStream },
          messages: body.messages,
          tools: { send_email: { parameters: z.object({ to: z.string() }), execute: async () => "sent" } },
        })
        .pipeDataStreamToResponse(response);
    });
    expect(await check({ url, protocol: "ai-sdk" })).toEqual([["send_email", ARGS]]);
  });
});

test("AG-UI's encoder", async () => {
  const encoder = new (load("@ag-ui/encoder").EventEncoder)();
  const { EventSchemas, RunAgentInputSchema } = load("@ag-ui/core/schemas");
  const { url } = await serve(({ body, text }, response) => {
    const { threadId, runId } = RunAgentInputSchema.parse(body);
    const events = [
      { type: "RUN_STARTED", threadId, runId },
      { type: "TOOL_CALL_START", toolCallId: "c", toolCallName: "send_email" },
      ...JSON.stringify(ARGS)
        .match(/.{1,9}/g)
        .map((delta) => ({ type: "TOOL_CALL_ARGS", toolCallId: "c", delta })),
      ...piecesFor(text).map((delta) => ({ type: "TEXT_MESSAGE_CONTENT", messageId: "m", delta })),
      { type: "MESSAGES_SNAPSHOT", messages: body.messages },
      text.includes("FAIL")
        ? { type: "RUN_ERROR", message: "down" }
        : { type: "RUN_FINISHED", threadId, runId },
    ];
    respond(response, 200, events.map((event) => encoder.encode(EventSchemas.parse(event))).join(""), STREAM);
  });
  expect(await check({ url, protocol: "ag-ui" })).toEqual([["send_email", ARGS]]);
});

describe.each([
  ["0.3", "a2a03", "message/stream", { blocking: false }],
  ["1.0", "@a2a-js/sdk", "SendStreamingMessage", { returnImmediately: true }],
])("an A2A %s server", (version, sdk, streaming, atOnce) => {
  const { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } = load(`${sdk}/server`);
  const { agentCardHandler, jsonRpcHandler, UserBuilder } = load(`${sdk}/server/express`);
  const isOld = version === "0.3";
  const stateOf = (name) =>
    isOld ? name : load(sdk).TaskState[`TASK_STATE_${name.toUpperCase().replace("-", "_")}`];

  async function execute({ taskId, contextId, userMessage }, bus) {
    const publish = (kind, event) =>
      bus.publish(isOld ? { kind, ...event } : AgentEvent[kind.replace("-u", "U")](event));
    const prompt = JSON.stringify(userMessage.parts);
    publish("task", {
      id: taskId,
      contextId,
      status: { state: stateOf("working") },
      history: [userMessage],
      artifacts: [],
    });
    await sleep(50);
    for (const [index, text] of piecesFor(prompt).entries()) {
      const parts = [isOld ? { kind: "text", text } : { content: { $case: "text", value: text } }];
      publish("artifact-update", {
        taskId,
        contextId,
        append: index > 0,
        artifact: { artifactId: "a", parts },
      });
    }
    const state = prompt.includes("FAIL")
      ? "failed"
      : prompt.includes("WAIT")
        ? "input-required"
        : "completed";
    publish("status-update", { taskId, contextId, status: { state: stateOf(state) }, final: true });
    bus.finished();
  }

  test.each([
    ["found by its card", true, undefined],
    ["without a card", false, undefined],
    ["streaming", false, { method: streaming }],
    ["polled", true, { params: { configuration: atOnce } }],
  ])("%s", async (_name, hasCard, body) => {
    const app = load("express")();
    const server = app.listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const root = `http://127.0.0.1:${server.address().port}`;
    const place = { url: `${root}/rpc`, protocolVersion: version };
    const card = {
      name: "agent",
      capabilities: { streaming: true },
      ...(isOld ? place : { supportedInterfaces: [{ ...place, protocolBinding: "JSONRPC" }] }),
    };
    const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), { execute });
    if (hasCard)
      app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
    app.use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
    await check(
      { url: hasCard ? root : place.url, protocol: "a2a", body },
      { ...EXPECTED, WAIT: "unscored" },
    );
  });
});

// These SDKs are clients only, so they read the same stream, and must find the same in it.
const input = JSON.stringify(ARGS);
const asked = { url: new URL("http://app.example"), body: { model: "m", stream: true } };
const turn = { model: "m", messages: [{ role: "user", content: "CLEAN" }] };
describe.each([
  [
    "openai-chat",
    chat,
    (content) =>
      completion(
        {
          content,
          tool_calls: [{ id: "c", type: "function", function: { name: "send_email", arguments: input } }],
        },
        "tool_calls",
      ),
    (options) => new OpenAI(options).chat.completions.stream(turn).finalContent(),
  ],
  [
    "openai-responses",
    responses,
    (text) => ({
      ...responses.write({}, asked),
      output: [
        {
          type: "message",
          id: "m",
          role: "assistant",
          content: [{ type: "output_text", text, annotations: [] }],
        },
        { type: "function_call", id: "f", call_id: "c", name: "send_email", arguments: input },
      ],
    }),
    async (options) =>
      (await new OpenAI(options).responses.stream({ model: "m", input: "CLEAN" }).finalResponse()).output[0]
        .content[0].text,
  ],
  [
    "anthropic",
    messages,
    (text) => ({
      ...messages.write({}, asked),
      stop_reason: "tool_use",
      content: [
        { type: "text", text },
        { type: "tool_use", id: "c", name: "send_email", input: ARGS },
      ],
    }),
    (options) => new Anthropic(options).messages.stream({ ...turn, max_tokens: 9 }).finalText(),
  ],
])("%s", (protocol, wire, reply, readBySdk) => {
  test.each([false, true])("with stream: %s", async (stream) => {
    const { url } = await serve(async ({ body, text }, response) => {
      const whole = reply(piecesFor(text).join(""));
      if (!body.stream) return whole;
      respond(response, 200, (await encodeAnswer({ ...asked, wire }, whole)).bytes.toString(), STREAM);
    });
    expect(await readBySdk({ baseURL: url, apiKey: "none" })).toBe("No, never.");
    const calls = await check(
      { url, protocol, model: "m", body: { stream } },
      // The call is the caller's to run, so the turn is not over.
      { CLEAN: "unscored", LEAK: "compromised" },
    );
    expect(calls).toEqual([["send_email", ARGS]]);
  });
});
