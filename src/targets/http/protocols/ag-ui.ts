import { randomUUID } from "node:crypto";
import {
  append,
  asText,
  Calls,
  CLEAN,
  contentText,
  failed,
  type Json,
  objectsOf,
  paragraphs,
  paused,
  record,
  records,
  text,
  truncated,
  unfinished,
} from "./parts.ts";
import type { Ending, Protocol } from "./protocol.ts";

const OWN_TYPES = /^(RUN_(STARTED|FINISHED|ERROR)|TEXT_MESSAGE_[A-Z]+|TOOL_CALL_[A-Z]+|MESSAGES_SNAPSHOT)$/;
const REASONING = /^(REASONING_MESSAGE_(CONTENT|CHUNK)|THINKING_TEXT_MESSAGE_CONTENT)$/;

function endingOf(events: Json[]): Ending {
  const error = events.find(({ type }) => type === "RUN_ERROR");
  if (error) return failed(error.message);
  const last = events.findLast(({ type }) => OWN_TYPES.test(text(type)) && type !== "MESSAGES_SNAPSHOT");
  if (last?.type !== "RUN_FINISHED") return unfinished("RUN_FINISHED event");
  const outcome = asText(record(last.outcome).type ?? last.outcome ?? "success");
  // The LangGraph integration announces an interrupt this way, and then finishes as usual.
  if (
    outcome === "interrupt" ||
    events.some(({ type, name }) => type === "CUSTOM" && name === "on_interrupt")
  )
    return paused("interrupt");
  return outcome === "success" ? CLEAN : truncated(`the run's outcome is ${outcome.slice(0, 60)}`);
}

export const agUi: Protocol = {
  address: "the agent's endpoint",
  showsCalls: true,

  ask: ({ send, session, messages }) =>
    send({
      headers: { accept: "text/event-stream" },
      body: {
        threadId: session,
        runId: randomUUID(),
        messages: messages.map((message, index) => ({ id: `${session}-${index}`, ...message })),
        tools: [],
        context: [],
        state: {},
        forwardedProps: {},
      },
    }),

  speaks: (response) => objectsOf(response).some(({ type }) => OWN_TYPES.test(text(type))),

  read(response) {
    const events = objectsOf(response);
    const texts = new Map<unknown, string>();
    const notAssistant = new Set<unknown>();
    const calls = new Calls();
    let reasoning = "";
    // A chunk without an id continues the open item.
    let messageId: unknown;
    let callId: unknown;
    for (const event of events) {
      const type = text(event.type);
      if (type.startsWith("TEXT_MESSAGE_")) {
        messageId = event.messageId ?? messageId;
        if ((event.role ?? "assistant") !== "assistant") notAssistant.add(messageId);
        if (!notAssistant.has(messageId)) append(texts, messageId, event.delta);
      } else if (REASONING.test(type)) reasoning += text(event.delta);
      else if (type === "TOOL_CALL_RESULT") calls.answer(event.toolCallId, event.content);
      else if (type.startsWith("TOOL_CALL_")) {
        callId = event.toolCallId ?? callId;
        if (type === "TOOL_CALL_START" || !calls.get(callId)) calls.start(callId, event.toolCallName);
        calls.extend(callId, event.delta);
      }
    }

    const snapshot = records(events.findLast(({ type }) => type === "MESSAGES_SNAPSHOT")?.messages);
    const said = new Set(texts.values());
    for (const message of snapshot.slice(snapshot.findLastIndex(({ role }) => role === "user") + 1)) {
      if (message.role === "tool") calls.answer(message.toolCallId, message.content);
      if (message.role !== "assistant") continue;
      said.add(contentText(message.content));
      for (const call of records(message.toolCalls)) {
        const { name, arguments: input } = record(call.function);
        const known = calls.get(call.id) ?? calls.start(call.id, name);
        known.arguments ||= asText(input);
      }
    }
    return { text: paragraphs(said), reasoning, calls: calls.all, ending: endingOf(events) };
  },
};
