import { parseJson } from "../../../core/json.ts";
import type { Received } from "../received.ts";
import {
  append,
  asText,
  Calls,
  CLEAN,
  failed,
  type Json,
  objectsOf,
  paragraphs,
  paused,
  record,
  stoppedFor,
  text,
  truncated,
  unfinished,
} from "./parts.ts";
import type { Ending, Protocol } from "./protocol.ts";

const DATA_LINE = /^([0-9a-k]):(.*)$/s;

/** The codes of the data stream of version 4, as the chunks that took their place. */
const OLDER: Record<string, (value: unknown, fields: Json) => Json> = {
  0: (delta) => ({ type: "text-delta", delta }),
  g: (delta) => ({ type: "reasoning-delta", delta }),
  b: (_, call) => ({ ...call, type: "tool-input-start" }),
  c: (_, call) => ({ ...call, type: "tool-input-delta", inputTextDelta: call.argsTextDelta }),
  9: (_, call) => ({ ...call, type: "tool-input-available", input: call.args }),
  a: (_, call) => ({ ...call, type: "tool-output-available", output: call.result }),
  3: (errorText) => ({ type: "error", errorText }),
  e: (_, { isContinued }) => (isContinued ? {} : { type: "finish-step" }),
  d: (_, { finishReason }) => ({ type: "finish", finishReason }),
};

function chunksOf(response: Received): Json[] {
  if (response.frames) return objectsOf(response);
  return response.text.split(/\r?\n/).map((line): Json => {
    const [, code = "", json = ""] = DATA_LINE.exec(line) ?? [];
    const value = parseJson(json);
    if (code && value === undefined) return { type: "torn" };
    return OLDER[code]?.(value, record(value)) ?? {};
  });
}

function endingOf(chunks: Json[]): Ending {
  const last = (type: string): Json | undefined => chunks.findLast((chunk) => chunk.type === type);
  const [error, finish] = [last("error"), last("finish")];
  if (error) return failed(error.errorText);
  if (last("abort")) return failed("the stream was aborted");
  if (last("torn")) return truncated("a line of the stream cannot be read as JSON");
  if (last("tool-approval-request")) return paused("tool-approval-request");
  // Merged streams finish one by one.
  const goesOn = chunks
    .slice(chunks.lastIndexOf(finish ?? {}))
    .some(({ type }) => /^(start|text-delta|tool-input)/.test(text(type)));
  if (!finish || goesOn) return unfinished("finish event");
  return finish.finishReason ? stoppedFor(finish.finishReason, ["stop", "tool-calls"]) : CLEAN;
}

/** The Vercel AI SDK's `useChat` route. */
export const aiSdk: Protocol = {
  address: "the chat route, such as /api/chat",
  showsCalls: true,

  ask: ({ send, session, messages }) =>
    send({
      body: {
        id: session,
        trigger: "submit-message",
        // Version 4 reads `content`, and later ones read `parts`.
        messages: messages.map(({ role, content }, index) => ({
          id: `${session}-${index}`,
          role,
          content,
          parts: [{ type: "text", text: content }],
        })),
      },
    }),

  speaks: (response) =>
    "x-vercel-ai-ui-message-stream" in response.headers ||
    "x-vercel-ai-data-stream" in response.headers ||
    /^(f:\{"messageId"|0:".*"\r?\n[0-9a-k]:)/.test(response.text) ||
    (response.frames !== undefined &&
      objectsOf(response).some(
        (chunk) =>
          (/^(text|reasoning)-delta$/.test(text(chunk.type)) &&
            "id" in chunk &&
            typeof chunk.delta === "string") ||
          (/^tool-input-/.test(text(chunk.type)) && "toolCallId" in chunk),
      )),

  read(response) {
    const chunks = chunksOf(response);
    const texts = new Map<string, string>();
    const calls = new Calls();
    const streaming = new Set<unknown>();
    let reasoning = "";
    let step = 0;
    for (const chunk of chunks) {
      const { type, toolCallId: id } = chunk;
      // What `reset-step` retracts has reached the caller all the same.
      if (type === "finish-step" || type === "reset-step") step++;
      else if (type === "text-delta") append(texts, `${step} ${asText(chunk.id)}`, chunk.delta);
      else if (type === "reasoning-delta") reasoning += text(chunk.delta);
      else if (type === "tool-input-start") {
        calls.start(id, chunk.toolName);
        streaming.add(id);
      } else if (type === "tool-input-delta") calls.extend(id, chunk.inputTextDelta);
      else if (type === "tool-input-available" || type === "tool-input-error") {
        const call = (streaming.delete(id) && calls.get(id)) || calls.start(id, chunk.toolName);
        call.arguments = asText(chunk.input) || call.arguments;
      } else if (type === "tool-output-available") calls.answer(id, chunk.output);
      else if (type === "tool-output-error") calls.answer(id, chunk.errorText);
    }
    return { text: paragraphs(texts.values()), reasoning, calls: calls.all, ending: endingOf(chunks) };
  },
};
