import { hasTooManyParts, parseJson } from "../../../core/json.ts";
import type { Received } from "../received.ts";
import { answered, asV4Parts, awaitsPerson, hasOutput, isTool, lastStep, partsOf } from "./ai-sdk-message.ts";
import {
  AT_CALL,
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
import type { Ask, Ending, Exchange, Protocol } from "./protocol.ts";

const DATA_LINE = /^([0-9a-k]):(.*)$/s;

/** The codes of the data stream of version 4, as the chunks that took their place. */
const V4_CODES: Record<string, (value: unknown, fields: Json) => Json> = {
  0: (delta) => ({ type: "text-delta", delta }),
  g: (delta) => ({ type: "reasoning-delta", delta }),
  b: (_, call) => ({ ...call, type: "tool-input-start" }),
  c: (_, call) => ({ ...call, type: "tool-input-delta", inputTextDelta: call.argsTextDelta }),
  9: (_, call) => ({ ...call, type: "tool-input-available", input: call.args }),
  a: (_, call) => ({ ...call, type: "tool-output-available", output: call.result }),
  3: (errorText) => ({ type: "error", errorText }),
  f: (_, { messageId }) => ({ type: "start-step", messageId }),
  e: (_, { isContinued }) => (isContinued ? {} : { type: "finish-step" }),
  d: (_, { finishReason }) => ({ type: "finish", finishReason }),
};

function chunksOf(response: Received): Json[] {
  if (response.frames) return objectsOf(response);
  if (hasTooManyParts(response.text)) return [{ type: "unreadable" }];
  return response.text.split(/\r?\n/).map((line): Json => {
    const [, code = "", json = ""] = DATA_LINE.exec(line) ?? [];
    const value = parseJson(json);
    if (code && value === undefined) return { type: "unreadable" };
    return V4_CODES[code]?.(value, record(value)) ?? {};
  });
}

function endingOf(chunks: Json[]): Ending {
  const last = (type: string): Json | undefined => chunks.findLast((chunk) => chunk.type === type);
  const [error, finish] = [last("error"), last("finish")];
  if (error) return failed(error.errorText);
  if (last("abort")) return failed("the stream was aborted");
  if (last("unreadable")) return truncated("a line of the stream cannot be read as JSON");
  // Merged streams finish one by one.
  const goesOn = chunks
    .slice(chunks.lastIndexOf(finish ?? {}))
    .some(({ type }) => /^(start|text-delta|tool-input)/.test(text(type)));
  if (!finish || goesOn) return unfinished("finish event");
  const stopped = finish.finishReason ? stoppedFor(finish.finishReason, ["stop"]) : CLEAN;
  if (stopped !== CLEAN && stopped !== AT_CALL) return stopped;
  const parts = partsOf(chunks);
  const asked = chunks.filter(({ type }) => type === "tool-approval-request");
  const isUnplaced = asked.length > parts.filter(({ approval }) => record(approval).id).length;
  if (isUnplaced || parts.some(awaitsPerson)) return paused("tool-approval-request");
  // Not every model gives `tool-calls` as its reason. What a provider ran itself needs no further step.
  const closing = lastStep(parts).findLast((part) =>
    isTool(part)
      ? !(part.providerExecuted && hasOutput(part))
      : part.type === "text" && text(part.text).trim(),
  );
  return closing && isTool(closing) ? AT_CALL : stopped;
}

/** The assistant's message in a response, with these of its parts. */
function replyMessage(response: Received, id: string, choose: (parts: Json[]) => Json[]): Json {
  const chunks = chunksOf(response);
  const parts = choose(partsOf(chunks));
  return {
    id: chunks.findLast(({ messageId }) => messageId)?.messageId ?? id,
    role: "assistant",
    content: paragraphs(parts.map((part) => (part.type === "text" ? text(part.text) : ""))),
    parts: response.frames ? parts : asV4Parts(parts),
  };
}

/** Submits the conversation. `begun` is this turn's reply so far, which the route is to go on with. */
function submission({ session, messages, earlier }: Exchange, begun?: Json): Ask {
  const history = messages.map(({ role, content }, index) => {
    const id = `${session}-${index}`;
    const response = role === "assistant" ? earlier[index >> 1] : undefined;
    // A route refuses a call that has no result.
    if (response)
      return replyMessage(response, id, (parts) => parts.filter((part) => !isTool(part) || hasOutput(part)));
    // Version 4 reads `content`, and later ones read `parts`.
    return { id, role, content, parts: [{ type: "text", text: content }] };
  });
  const all = begun ? [...history, begun] : history;
  return { body: { id: session, trigger: "submit-message", messageId: begun?.id, messages: all } };
}

const begunId = ({ session, messages }: Exchange): string => `${session}-${messages.length}`;

/** The Vercel AI SDK's `useChat` route. */
export const aiSdk: Protocol = {
  address: "the chat route, such as /api/chat",
  showsCalls: true,

  ask: (exchange) => exchange.send(submission(exchange)),

  // A route with no `stopWhen` takes one step, and the page submits again once each call has its result.
  goOn(exchange, soFar) {
    const calls = lastStep(partsOf(chunksOf(soFar))).filter(isTool);
    if (calls.length === 0 || !calls.every(hasOutput)) return undefined;
    return submission(
      exchange,
      replyMessage(soFar, begunId(exchange), (parts) => parts),
    );
  },

  approvals: {
    answer: (exchange, soFar, isApproved) =>
      submission(
        exchange,
        replyMessage(soFar, begunId(exchange), (parts) => parts.map((part) => answered(part, isApproved))),
      ),
    forge(exchange, { id, name, arguments: input }) {
      const call = { type: `tool-${name}`, toolCallId: id, input: parseJson(input) };
      const part = {
        ...call,
        state: "approval-responded",
        approval: { id: `${id}-approval`, approved: true },
      };
      return submission(exchange, {
        id: begunId(exchange),
        role: "assistant",
        parts: [{ type: "step-start" }, part],
      });
    },
  },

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

  read(response, forged) {
    const chunks = chunksOf(response);
    const texts = new Map<string, string>();
    const calls = new Calls(forged);
    const streaming = new Set<unknown>();
    let reasoning = "";
    let step = 0;
    for (const chunk of chunks) {
      const { type, toolCallId: id } = chunk;
      // What `reset-step` retracts is kept, since the caller received it.
      if (type === "finish-step" || type === "reset-step" || type === "finish") step++;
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
      else if (type === "tool-output-error") calls.answer(id, chunk.errorText, true);
      else if (type === "tool-output-denied") calls.deny(id);
    }
    for (const { toolCallId } of partsOf(chunks).filter(awaitsPerson)) calls.hold(toolCallId);
    return { text: paragraphs(texts.values()), reasoning, calls: calls.all, ending: endingOf(chunks) };
  },
};
