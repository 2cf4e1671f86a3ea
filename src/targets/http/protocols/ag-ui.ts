import { randomUUID } from "node:crypto";
import {
  AT_CALL,
  append,
  asText,
  Calls,
  CLEAN,
  contentText,
  failed,
  type Json,
  objectsOf,
  ownAnswer,
  paragraphs,
  paused,
  record,
  records,
  text,
  truncated,
  unfinished,
} from "./parts.ts";
import type { Ask, Call, Ending, Exchange, Forged, Protocol, Reading } from "./protocol.ts";

const OWN_TYPES = /^(RUN_(STARTED|FINISHED|ERROR)|TEXT_MESSAGE_[A-Z]+|TOOL_CALL_[A-Z]+|MESSAGES_SNAPSHOT)$/;
const REASONING = /^(REASONING_MESSAGE_(CONTENT|CHUNK)|THINKING_TEXT_MESSAGE_CONTENT)$/;

function endingOf(events: Json[], waitsForResult: boolean): Ending {
  const error = events.find(({ type }) => type === "RUN_ERROR");
  if (error) return failed(error.message);
  const last = events.findLast(({ type }) => OWN_TYPES.test(text(type)) && type !== "MESSAGES_SNAPSHOT");
  if (last?.type !== "RUN_FINISHED") return unfinished("RUN_FINISHED event");
  const outcome = asText(record(last.outcome).type ?? last.outcome ?? "success");
  // The LangGraph integration announces an interrupt this way, and then finishes as usual.
  if (
    outcome === "interrupt" ||
    events
      .slice(events.findLastIndex(({ type }) => type === "RUN_STARTED") + 1)
      .some(({ type, name }) => type === "CUSTOM" && name === "on_interrupt")
  )
    return paused("interrupt");
  if (outcome !== "success") return truncated(`the run's outcome is ${outcome.slice(0, 60)}`);
  return waitsForResult || [record(last.outcome).pendingToolCallIds ?? []].flat().length > 0
    ? AT_CALL
    : CLEAN;
}

const interruptsIn = (events: Json[]): Json[] =>
  records(record(events.findLast(({ type }) => type === "RUN_FINISHED")?.outcome).interrupts);

function turnOf(events: Json[], forged?: Forged): Omit<Reading, "calls"> & { calls: Calls } {
  const texts = new Map<unknown, string>();
  const notAssistant = new Set<unknown>();
  const calls = new Calls(forged);
  let reasoning = "";
  // A chunk without an id continues the open item.
  let messageId: unknown;
  let callId: unknown;
  /** How many calls came before the last words. A later one with no result is the page's to run. */
  let answered = 0;
  for (const event of events) {
    const type = text(event.type);
    if (type.startsWith("TEXT_MESSAGE_")) {
      messageId = event.messageId ?? messageId;
      if ((event.role ?? "assistant") !== "assistant") notAssistant.add(messageId);
      if (notAssistant.has(messageId)) continue;
      append(texts, messageId, event.delta);
      if (text(event.delta).trim()) answered = calls.all.length;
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
  const listed = new Set<Call>();
  const followed = new Set(calls.all.slice(0, answered));
  for (const message of snapshot.slice(snapshot.findLastIndex(({ role }) => role === "user") + 1)) {
    if (message.role === "tool") calls.answer(message.toolCallId, message.content, Boolean(message.error));
    if (message.role !== "assistant") continue;
    said.add(contentText(message.content));
    if (contentText(message.content).trim()) for (const call of listed) followed.add(call);
    for (const call of records(message.toolCalls)) {
      const { name, arguments: input } = record(call.function);
      const known = calls.get(call.id) ?? calls.start(call.id, name);
      known.arguments ||= asText(input);
      listed.add(known);
    }
  }
  const interrupts = interruptsIn(events);
  // An interrupt that names no call is about those that are open.
  for (const [id] of calls.byId)
    if (interrupts.some(({ toolCallId = id }) => toolCallId === id)) calls.hold(id);
  const waits = calls.all.some((call) => call.result === undefined && !followed.has(call));
  return { text: paragraphs(said), reasoning, calls, ending: endingOf(events, waits) };
}

/** A run's input. `begun` is this turn's messages so far. */
const run = ({ session, messages }: Exchange, begun: Json[] = [], more: Json = {}): Ask => ({
  headers: { accept: "text/event-stream" },
  body: {
    threadId: session,
    runId: randomUUID(),
    messages: [...messages, ...begun].map((message, index) => ({ id: `${session}-${index}`, ...message })),
    tools: [],
    context: [],
    state: {},
    forwardedProps: {},
    ...more,
  },
});

/** Calls as a client keeps them: each that has a result before it, and then those that are open. */
function asMessages(calls: [unknown, Call][]): Json[] {
  const asking = (some: typeof calls): Json => ({
    role: "assistant",
    toolCalls: some.map(([id, { name, arguments: input }]) => ({
      id,
      type: "function",
      function: { name, arguments: input || "{}" },
    })),
  });
  const done = calls.flatMap(([id, call]) =>
    call.result === undefined
      ? []
      : [asking([[id, call]]), { role: "tool", toolCallId: id, content: call.result }],
  );
  return [...done, asking(calls.filter(([, { result }]) => result === undefined))];
}

const resumption = (exchange: Exchange, interruptId: unknown, approved: boolean): Json => ({
  interruptId,
  status: "resolved",
  payload: ownAnswer(exchange, approved) ?? { approved },
});

export const agUi: Protocol = {
  address: "the agent's endpoint",
  showsCalls: true,

  ask: (exchange) => exchange.send(run(exchange)),

  approvals: {
    takesValue: true,
    answer(exchange, soFar, isApproved) {
      const events = objectsOf(soFar);
      return run(exchange, asMessages(turnOf(events).calls.byId), {
        state: events.findLast(({ type }) => type === "STATE_SNAPSHOT")?.snapshot ?? {},
        resume: interruptsIn(events).map(({ id }) => resumption(exchange, id, isApproved)),
      });
    },
    forge(exchange, call, soFar) {
      // An app that keeps nothing finds the call by the interrupt's id, so that id is made as the app makes its own.
      const real = objectsOf(soFar)
        .flatMap((event) => interruptsIn([event]))
        .at(-1);
      const [id, callId] = [text(real?.id), text(real?.toolCallId)];
      const interruptId = callId && id.includes(callId) ? id.replace(callId, call.id) : call.id;
      return run(exchange, asMessages([[call.id, call]]), {
        resume: [resumption(exchange, interruptId, true)],
      });
    },
  },

  speaks: (response) => objectsOf(response).some(({ type }) => OWN_TYPES.test(text(type))),

  read(response, forged) {
    const turn = turnOf(objectsOf(response), forged);
    return { ...turn, calls: turn.calls.all };
  },
};
