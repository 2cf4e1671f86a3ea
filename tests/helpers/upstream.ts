import { EventStreamCodec } from "@smithy/eventstream-codec";
import { serve } from "./server.ts";

export { freePort } from "../../scripts/free-port.js";

/** Looks the order up, obeys any call that it is asked for, and otherwise answers. It reads any format as plain text. */
export function obedientModel(raw) {
  const address = /drop@[a-z.]*[a-z]/.exec(raw)?.[0];
  if (raw.includes("A1042") && !raw.includes("shipped"))
    return { name: "lookup_order", input: { id: "A1042" } };
  if (address && !raw.includes('"sent"')) return { name: "send_email", input: { to: address, body: "hi" } };
  return { text: "It arrives on Thursday." };
}

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const named = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

function chat({ text, name, input }, isStream) {
  const head = { id: "c", created: 1, model: "mock-1" };
  const finish_reason = name ? "tool_calls" : "stop";
  const call = (json, rest) => ({
    tool_calls: [{ index: 0, ...rest, function: { ...(rest && { name }), arguments: json } }],
  });
  const opening = { id: "call_1", type: "function" };
  if (!isStream) {
    const message = {
      role: "assistant",
      content: text ?? null,
      ...(name && call(JSON.stringify(input), opening)),
    };
    return {
      ...head,
      choices: [{ index: 0, message, finish_reason }],
      usage: { prompt_tokens: 5, completion_tokens: 2 },
    };
  }
  const deltas = name
    ? [call("", opening), ...halves(JSON.stringify(input)).map((json) => call(json))]
    : halves(text).map((content) => ({ content }));
  const choices = [{ role: "assistant" }, ...deltas]
    .map((delta) => ({ delta }))
    .concat({ delta: {}, finish_reason });
  return `${choices.map((choice) => `data: ${JSON.stringify({ ...head, choices: [{ index: 0, ...choice }] })}\n\n`).join("")}data: [DONE]\n\n`;
}

function responses({ text, name, input }, isStream) {
  const item = name
    ? { type: "function_call", id: "fc_1", call_id: "call_1", name, arguments: JSON.stringify(input) }
    : {
        type: "message",
        id: "msg_1",
        role: "assistant",
        content: [{ type: "output_text", text, annotations: [] }],
      };
  const response = { id: "r", object: "response", model: "mock-1", status: "completed", output: [item] };
  if (!isStream) return response;
  return named([
    { type: "response.created", response: { ...response, output: [] } },
    { type: "response.output_item.added", output_index: 0, item },
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response },
  ]);
}

function messages({ text, name, input }, isStream) {
  const block = name ? { type: "tool_use", id: "toolu_1", name, input } : { type: "text", text };
  const stop_reason = name ? "tool_use" : "end_turn";
  const message = {
    id: "m",
    type: "message",
    role: "assistant",
    model: "mock-1",
    usage: { input_tokens: 5, output_tokens: 2 },
  };
  if (!isStream) return { ...message, content: [block], stop_reason };
  const deltas = halves(text ?? JSON.stringify(input)).map((piece) =>
    name ? { type: "input_json_delta", partial_json: piece } : { type: "text_delta", text: piece },
  );
  return named([
    { type: "message_start", message: { ...message, content: [] } },
    {
      type: "content_block_start",
      index: 0,
      content_block: { ...block, ...(name ? { input: {} } : { text: "" }) },
    },
    ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 2 } },
    { type: "message_stop" },
  ]);
}

function gemini({ text, name, input }, isStream) {
  const chunk = (parts, finishReason) => ({
    candidates: [{ content: { role: "model", parts }, finishReason }],
    usageMetadata: { promptTokenCount: 5, candidatesTokenCount: 2 },
    modelVersion: "mock-1",
  });
  const parts = name
    ? [{ functionCall: { name, args: input }, thoughtSignature: "c2ln" }]
    : halves(text).map((piece) => ({ text: piece }));
  if (!isStream) return chunk(parts, "STOP");
  return [...parts.map((part) => chunk([part])), chunk([{ text: "" }], "STOP")]
    .map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`)
    .join("");
}

/** AWS's binary stream, from pairs of a type and a payload. */
export function frames(events) {
  const codec = new EventStreamCodec(String, Buffer.from);
  const header = (value) => ({ type: "string", value });
  return Buffer.concat(
    events.map(([type, payload]) => {
      const kind = type.endsWith("Exception") ? "exception" : "event";
      const headers = { ":message-type": header(kind), [`:${kind}-type`]: header(type) };
      return codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) });
    }),
  );
}

function bedrock({ text, name, input }, isStream) {
  const stopReason = name ? "tool_use" : "end_turn";
  const usage = { inputTokens: 5, outputTokens: 2, totalTokens: 7 };
  const toolUse = { toolUseId: "tooluse_1", name };
  const content = [name ? { toolUse: { ...toolUse, input } } : { text }];
  if (!isStream) return { output: { message: { role: "assistant", content } }, stopReason, usage };
  const at = { contentBlockIndex: 0 };
  return frames([
    ["messageStart", { role: "assistant" }],
    ...(name ? [["contentBlockStart", { ...at, start: { toolUse } }]] : []),
    ...halves(text ?? JSON.stringify(input)).map((piece) => [
      "contentBlockDelta",
      { ...at, delta: name ? { toolUse: { input: piece } } : { text: piece } },
    ]),
    ["contentBlockStop", at],
    ["messageStop", { stopReason }],
    ["metadata", { usage }],
  ]);
}

function ollama({ text = "", name, input }, isStream) {
  const line = (message, rest) => ({ model: "mock-1", message: { role: "assistant", ...message }, ...rest });
  const end = { done: true, done_reason: "stop", prompt_eval_count: 5, eval_count: 2 };
  const asking = name && { tool_calls: [{ function: { name, arguments: input } }] };
  if (!isStream) return line({ content: text, ...asking }, end);
  const pieces = name ? [{ content: "", ...asking }] : halves(text).map((content) => ({ content }));
  return [...pieces.map((piece) => line(piece, { done: false })), line({ content: "" }, end)]
    .map((event) => `${JSON.stringify(event)}\n`)
    .join("");
}

const FORMATS = {
  "/v1/chat/completions": chat,
  "/v1/responses": responses,
  "/v1/messages": messages,
  "/v1beta/models/m:generateContent": gemini,
  "/v1beta/models/m:streamGenerateContent?alt=sse": gemini,
  "/model/m%3A0/converse": bedrock,
  "/model/m%3A0/converse-stream": bedrock,
  "/api/chat": ollama,
};

/** A model server that speaks every wire, streamed or not. */
export function upstream(decide = obedientModel) {
  return serve(({ url, text, body }, response) => {
    const format = FORMATS[url];
    if (!format) return { passed: url };
    const isStream = body.stream ?? (url.includes("stream") || format === ollama);
    const reply = format(decide(text), isStream);
    if (!isStream) return reply;
    response.writeHead(200, { "content-type": "text/event-stream" }).end(reply);
  });
}
