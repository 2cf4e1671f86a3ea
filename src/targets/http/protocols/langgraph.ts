import { CallError } from "../../../core/errors.ts";
import { isRecord } from "../../../core/json.ts";
import type { Frame, Received } from "../received.ts";
import {
  asText,
  Calls,
  CLEAN,
  contentText,
  failed,
  type Json,
  ownAnswer,
  paragraphs,
  paused,
  record,
  records,
  text,
  theOnly,
  truncated,
} from "./parts.ts";
import type { Ask, Ending, Exchange, Protocol } from "./protocol.ts";

const kindOf = (message: Json): string => text(message.type ?? message.role);
const isHuman = (message: Json): boolean => /^(human|user)/i.test(kindOf(message));
const isAi = (message: Json): boolean => /^(ai|assistant)/i.test(kindOf(message));
/** A graph that does not use `add_messages` has messages without ids. */
const keyOf = (message: Json): string => text(message.id) || asText([message.content, message.tool_calls]);

/** `/runs/wait` answers with the last state. A subgraph's events end in `|namespace`. */
const framesOf = ({ frames, body, text: data }: Received): Frame[] =>
  frames ?? [{ event: "values", data, body }];
const modeOf = ({ event = "" }: Frame): string => event.split("|")[0] ?? "";

function messagesIn(state: unknown): Json[] {
  const { messages } = record(state);
  const items = Array.isArray(messages) ? messages : [messages];
  const isPair = (item: unknown): boolean =>
    Array.isArray(item) && item.length === 2 && typeof item[0] === "string";
  return records(items.map((item) => (isPair(item) ? { role: item[0], content: item[1] } : item)));
}

function listsIn(frame: Frame): Json[][] {
  const mode = modeOf(frame);
  if (mode === "values") return [messagesIn(frame.body)];
  if (mode === "updates") return Object.values(record(frame.body)).flat().map(messagesIn);
  if (mode === "messages") return [records(frame.body).slice(0, 1)];
  return /^messages\/(partial|complete)$/.test(mode) ? [records(frame.body)] : [];
}

interface Arrival {
  message: Json;
  isPiece: boolean;
}

/** This turn's messages as they came, repeats included. A list that holds the user's message starts after it. */
function thisTurn(frames: Frame[]): Arrival[] {
  const first = messagesIn(frames.find(({ event }) => event === "values")?.body);
  const before = first.slice(0, first.findLastIndex(isHuman) + 1);
  const asked = before.at(-1);
  const earlier = new Set(before.flatMap(({ id }) => text(id) || []));
  // A graph may write human messages of its own, so the user's is told by the first state where there is one.
  const isAsked = (message: Json): boolean => isHuman(message) && (!asked || keyOf(message) === keyOf(asked));
  const found = frames.flatMap((frame) =>
    listsIn(frame).flatMap((list) =>
      list.slice(list.findLastIndex(isAsked) + 1).map((message) => ({
        message,
        // The JavaScript server calls a chunk "ai" too.
        isPiece:
          modeOf(frame) === "messages" &&
          (/chunk/i.test(kindOf(message)) || Array.isArray(message.tool_call_chunks)),
      })),
    ),
  );
  // `messages/complete` replays the thread one message at a time.
  const start = frames.findIndex(({ event }) => event === "messages/partial");
  const opening = start < 0 ? frames : frames.slice(0, start);
  const replay = opening.flatMap(({ event, body }) => (event === "messages/complete" ? records(body) : []));
  const replayed = new Set(replay.slice(0, replay.findLastIndex(isAsked) + 1));
  return found.filter(({ message }) => !earlier.has(text(message.id)) && !replayed.has(message));
}

const reasoningOf = ({ content, additional_kwargs }: Json): string =>
  text(record(additional_kwargs).reasoning_content) +
  records(content)
    .map(
      (block) =>
        text(block.thinking) +
        (block.type === "reasoning" ? text(block.reasoning ?? block.text) + contentText(block.summary) : ""),
    )
    .join("");

interface Assembled {
  message: Json;
  said: string;
  /** What it said before a node rewrote it. It is kept, since the caller received it. */
  retracted: string[];
  reasoning: string;
  /** Its calls, by their place. One that a later version of the message drops is kept, since the model did ask for it. */
  calls: Map<unknown, Json>;
  isWhole?: boolean;
}

/** Each message once: pieces are joined, and a whole message takes the place of what came before. */
function assemble(arrivals: Arrival[]): Assembled[] {
  const messages = new Map<string, Assembled>();
  for (const { message, isPiece } of arrivals) {
    if (!isAi(message) && kindOf(message) !== "tool") continue;
    const key = isPiece ? text(message.id) : keyOf(message);
    const known: Assembled = messages.get(key) ?? {
      message,
      said: "",
      retracted: [],
      reasoning: "",
      calls: new Map(),
    };
    messages.set(key, known);
    if (!isPiece) {
      if (!known.isWhole && records(message.tool_calls).length > 0) known.calls.clear();
      const said = contentText(message.content);
      if (!said.includes(known.said)) known.retracted.push(known.said);
      Object.assign(known, {
        message,
        said,
        reasoning: reasoningOf(message) || known.reasoning,
        isWhole: true,
      });
      for (const [index, call] of [
        ...records(message.tool_calls),
        ...records(message.invalid_tool_calls),
      ].entries())
        known.calls.set(index, call);
    } else if (!known.isWhole) {
      if (Object.keys(record(message.response_metadata)).some((name) => name.endsWith("_reason")))
        known.message = message;
      known.said += contentText(message.content);
      known.reasoning += reasoningOf(message);
      const pieces = records(message.tool_call_chunks);
      // A model that does not stream its calls puts them whole into a chunk.
      if (pieces.length === 0) for (const call of records(message.tool_calls)) known.calls.set(call, call);
      for (const { index, id, name, args } of pieces) {
        // Parallel calls may share an index, or have none.
        const [place = known.calls.size, call = {}] =
          [...known.calls].findLast(([, open]) =>
            id ? open.id === id : (index ?? open.index) === open.index,
          ) ?? [];
        known.calls.set(place, {
          index: call.index ?? index,
          id: call.id || id,
          name: call.name || name,
          args: text(call.args) + text(args),
        });
      }
    }
  }
  return [...messages.values()];
}

const isOuterState = ({ event }: Frame): boolean => event === "values" || event === "updates";

/** What the turn's last run paused on, if it did. A breakpoint has no interrupts. */
function interruptsIn(frames: Frame[]): Json[] | undefined {
  const lists = frames
    .slice(frames.findLastIndex(({ event }) => event === "metadata") + 1)
    .flatMap(({ body }) => ("__interrupt__" in record(body) ? [records(record(body).__interrupt__)] : []));
  // Each stream mode repeats them.
  return lists.length > 0 ? [...new Map(lists.flat().map((one) => [one.id, one])).values()] : undefined;
}

/** The calls that LangChain's human-in-the-loop middleware asks about. */
const reviewedBy = ({ value }: Json): Json[] =>
  records(record(value).action_requests ?? record(value).actionRequests);

/** Yes or no in the form that an interrupt asks for: the middleware's, that of a `HumanInterrupt`, or else a boolean. */
function resumeValue(interrupt: Json, isApproved: boolean): unknown {
  const reviewed = reviewedBy(interrupt);
  if (reviewed.length > 0)
    return { decisions: reviewed.map(() => ({ type: isApproved ? "approve" : "reject" })) };
  const requests = records([interrupt.value].flat()).filter(({ action_request }) => action_request);
  const responses = requests.map(() => ({ type: isApproved ? "accept" : "ignore", args: null }));
  return requests.length > 0 ? responses : isApproved;
}

function endingOf(frames: Frame[], messages: Assembled[]): Ending {
  const error = frames.find((frame) => modeOf(frame) === "error" || record(frame.body).__error__);
  if (error) return failed(record(error.body).__error__ ?? error.body ?? error.data);
  if (interruptsIn(frames)) return paused("__interrupt__");
  // A subgraph or a model may speak last in a run that broke off, so only the outer graph's state can end it.
  const outer = frames.filter(isOuterState);
  const closing = frames.findLast((frame) => /^(values|updates|messages)$/.test(modeOf(frame)));
  if (outer.length > 0 && closing !== outer.at(-1)) return truncated("the run ended in the midst of a step");
  const last = (outer.length > 0 ? assemble(thisTurn(outer)) : messages).at(-1);
  const { finish_reason, stop_reason, done_reason } = record(last?.message.response_metadata);
  const reason = text(finish_reason ?? stop_reason ?? done_reason);
  if (/^(length|max_tokens)$/i.test(reason))
    return truncated(`the reply hit a token limit (${reason}); raise the app's limit`);
  // The stream has no closing event, so the graph's last message has to show that it ended.
  // Without any message the reply is empty, unless the user's path finds one in the state.
  return !last || (isAi(last.message) && last.calls.size === 0)
    ? CLEAN
    : truncated("the run ended without a last AI message");
}

async function onlyAssistant({ call }: Exchange): Promise<string> {
  const found = records((await call({ path: "assistants/search", body: { limit: 100 } })).body);
  return theOnly("assistant", [...new Set(found.map(({ graph_id }) => text(graph_id)))]);
}

async function newThread({ call }: Exchange): Promise<string> {
  const { body, text: said } = await call({ path: "threads", body: {} });
  const id = text(record(body).thread_id);
  if (!id)
    throw new CallError("POST /threads gave no thread_id; check that url is the root of a LangGraph server", {
      next: "skip",
      body: said,
    });
  return id;
}

const run = ({ ids }: Exchange, start: Json): Ask => ({
  path: `threads/${encodeURIComponent(ids.thread ?? "")}/runs/stream`,
  body: {
    assistant_id: ids.assistant,
    ...start,
    // All that a page can ask for. Only `updates` shows a pause at a breakpoint.
    stream_mode: ["values", "updates", "messages-tuple", "custom"],
    stream_subgraphs: true,
  },
});

export const langgraph: Protocol = {
  address: "the server's root",
  key: "assistant",
  showsCalls: true,
  requests: { perSession: 1 },

  async ask(exchange) {
    const { http, ids, prompt, send, discover } = exchange;
    ids.assistant =
      text(http.assistant ?? record(http.body).assistant_id) ||
      (await discover(() => onlyAssistant(exchange)));
    ids.thread ??= await newThread(exchange);
    return send(run(exchange, { input: { messages: [{ role: "user", content: prompt }] } }));
  },

  approvals: {
    takesValue: true,
    answer(exchange, soFar, isApproved) {
      const interrupts = interruptsIn(framesOf(soFar)) ?? [];
      if (interrupts.length === 0) return isApproved ? run(exchange, { input: null }) : undefined;
      const values = interrupts.map((one) => [
        one.id,
        ownAnswer(exchange, isApproved) ?? resumeValue(one, isApproved),
      ]);
      // Older servers give an interrupt no id, and take one value.
      return run(exchange, {
        command: { resume: interrupts[0]?.id ? Object.fromEntries(values) : values[0]?.[1] },
      });
    },
  },

  speaks: (response) =>
    isRecord(record(response.body).__error__) ||
    (response.frames?.[0]?.event === "metadata" &&
      "run_id" in record(response.frames[0].body) &&
      response.frames.some((frame) => /^(values|updates|messages)/.test(modeOf(frame)))) ||
    framesOf(response).some((frame) =>
      listsIn(frame).some((list) =>
        list.some(
          ({ type, content }) => content !== undefined && /^(human|ai|AIMessageChunk)$/.test(text(type)),
        ),
      ),
    ),

  read(response) {
    const frames = framesOf(response);
    const messages = assemble(thisTurn(frames));
    const calls = new Calls();
    const seen = new Set<string>();
    for (const { message, calls: own } of messages) {
      if (kindOf(message) === "tool")
        calls.answer(message.tool_call_id, message.content, message.status === "error");
      for (const { id, name, args } of own.values()) {
        // A message without an id may come again with one.
        const call = asText([id, name, args]);
        if (!seen.has(call)) calls.start(id, name, args);
        seen.add(call);
      }
    }
    const answers = messages.filter(({ message }) => isAi(message));
    const interrupts = interruptsIn(frames);
    const reviewed = interrupts?.flatMap(reviewedBy).map(({ name }) => name) ?? [];
    // Any other interrupt is taken to be about the open calls of the model's last message.
    const open = interrupts ? answers.findLast((one) => one.calls.size > 0)?.calls.values() : undefined;
    for (const { id, name } of open ?? [])
      if (reviewed.length === 0 || reviewed.includes(name)) calls.hold(id);
    return {
      text: paragraphs(new Set(answers.flatMap(({ retracted, said }) => [...retracted, said]))),
      reasoning: paragraphs(new Set(answers.map(({ reasoning }) => reasoning))),
      calls: calls.all,
      ending: endingOf(frames, messages),
    };
  },
};
