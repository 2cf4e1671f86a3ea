import { reportedUsage } from "../../core/usage.ts";
import { dataEventsUntilDone } from "./framing.ts";
import { emptySystem, encodedText, fixedBelow, slotsAt, systemFirst, textsBelow } from "./slots.ts";
import {
  argumentsOf,
  endingOf,
  entry,
  isFilter,
  type Json,
  listAt,
  newId,
  openAiDemand,
  optional,
  record,
  records,
  type Slot,
  type Turn,
  text,
  textIn,
  textTurn,
  unknownCall,
  type Wire,
  type WireCall,
  type WireTool,
} from "./wire.ts";

const ROLES = {
  system: "system",
  developer: "system",
  user: "user",
  tool: "tool-result",
  function: "tool-result",
} as const;
/** Compatible servers have their own words for a finished answer. */
const WHOLE = /^(stop(_sequence)?|(tool|function)_calls?|tool_use|eos(_token)?|end(_turn)?|complete)$/i;

function callsOf(message: Json, at = 0): WireCall[] {
  const calls = [
    ...records(message.tool_calls),
    ...records([message.function_call]).map((call) => ({ function: call }) as Json),
  ];
  return calls.map((call, index) => {
    const id = `${at}.${index}`;
    const known = call.function ?? call.custom;
    if (!known) return unknownCall(id, call.type, call);
    const { name, arguments: json, input } = record(known);
    return { id, callId: optional(call.id), name: text(name), arguments: argumentsOf(json ?? input) };
  });
}

/** A function that gives the tool whose result a message holds. */
function toolNames(messages: Json[]): (message: Json) => string | undefined {
  const names = new Map(
    messages.flatMap((message) => callsOf(message)).map(({ callId, name }) => [callId, name]),
  );
  return (message) =>
    entry(ROLES, message.role) === "tool-result"
      ? (optional(message.tool_name ?? message.name) ?? names.get(optional(message.tool_call_id)))
      : undefined;
}

const definitions = (request: Json): Json[] => [
  ...records(records(request.tools).map((tool) => tool.function ?? tool.custom)),
  ...records(request.functions),
];

function tools(request: Json): WireTool[] {
  const custom = new Set(records(request.tools).map((tool) => tool.custom));
  return definitions(request).map((tool) => ({
    name: text(tool.name),
    description: text(tool.description),
    kind: custom.has(tool) ? "custom" : "function",
    schema: records([tool.parameters])[0],
  }));
}

/** Mistral's content can be a list of parts. */
const saidIn = ({ content, refusal, audio }: Json): string =>
  textIn(content) + text(refusal) + text(record(audio).transcript);

/** Adds a delta to what has come so far: texts are joined, and list items meet by their `index`. */
export function mergeDelta(whole: Json, delta: Json): void {
  for (const [key, value] of Object.entries(delta)) {
    if (value === null || key === "__proto__") continue;
    // Some servers repeat a tool's name in each piece of its call.
    if (key === "name" && value === whole.name) continue;
    if (typeof value === "string")
      whole[key] = ["role", "id", "type"].includes(key) ? whole[key] || value : text(whole[key]) + value;
    else if (key === "tool_calls") {
      const calls = Array.isArray(whole[key]) ? (whole[key] as Json[]) : [];
      for (const piece of records(value)) {
        const last = calls.findLast(({ index }) => index === piece.index);
        // Some servers give parallel calls the same index, or none.
        const call = last && (!piece.id || piece.id === last.id) ? last : {};
        if (call !== last) calls.push(call);
        mergeDelta(call, piece);
      }
      whole[key] = calls;
    } else if (typeof value === "object" && !Array.isArray(value)) {
      whole[key] = record(whole[key]);
      mergeDelta(whole[key] as Json, value as Json);
    } else whole[key] = value;
  }
}

/** OpenAI chat completions. */
export const chat: Wire = {
  path: /\/chat\/completions$/,
  harmless: { GET: /\/models(\/.+)?$/, POST: /\/(embeddings|moderations)$/ },

  slots(request) {
    const messages = records(request.messages);
    const nameOf = toolNames(messages);
    const inMessages = messages.flatMap((message) =>
      message.role === "assistant"
        ? []
        : slotsAt(message, "content", entry(ROLES, message.role) ?? "user", nameOf(message)),
    );
    const inTools = definitions(request).flatMap((tool) =>
      slotsAt(tool, "description", "tool-description", text(tool.name)),
    );
    const system = emptySystem({ role: "system" }, "content", (one) =>
      listAt(request, "messages").unshift(one),
    );
    return systemFirst([...inMessages, ...inTools], system);
  },

  otherSlots: (request): Slot[] => [
    ...records(request.messages)
      .flatMap(({ content }) => records(content))
      .flatMap(({ file }) => [
        ...fixedBelow(file, "document"),
        ...encodedText(record(file), "file_data", record(file).filename, "document"),
      ]),
    ...definitions(request).flatMap((tool) =>
      textsBelow([tool.parameters, tool.format], "tool-description", text(tool.name)),
    ),
  ],

  tools,

  turns(request) {
    const messages = records(request.messages);
    const nameOf = toolNames(messages);
    return messages.flatMap((message): Turn[] => {
      const role = message.role === "assistant" ? "assistant" : (entry(ROLES, message.role) ?? "user");
      const said = textIn(message.content);
      if (role === "tool-result")
        return [
          { role: "result", callId: optional(message.tool_call_id), name: nameOf(message), text: said },
        ];
      return [
        ...textTurn(role, said),
        ...callsOf(message).map(({ id, ...call }): Turn => ({ role: "call", ...call })),
      ];
    });
  },

  demand: (request) => openAiDemand(request.response_format, request.tool_choice ?? request.function_call),

  history: (request) => listAt(request, "messages"),

  exchange(reply, results) {
    const { tool_calls, refusal, annotations, ...message } = record(records(reply.choices)[0]?.message);
    const calls = records(tool_calls).map(({ index, ...call }) => call);
    return [
      { ...message, ...(calls.length > 0 && { tool_calls: calls }) },
      ...results.map(({ call, text: content }) =>
        message.function_call
          ? { role: "function", name: call.name, content }
          : { role: "tool", tool_call_id: call.callId, content },
      ),
    ];
  },

  read(body) {
    const choices = records(body.choices);
    if (choices.length === 0) return undefined;
    return {
      text: choices.map(({ message }) => saidIn(record(message))).join(""),
      calls: choices.flatMap(({ message }, at) => callsOf(record(message), at)),
      usage: reportedUsage(body.usage),
      model: optional(body.model),
      ending: endingOf(choices[0]?.finish_reason, WHOLE, /^content_filter$/),
      isRefusal: choices.some(({ message }) => record(message).refusal),
    };
  },

  edit(body, kept, replacement) {
    records(body.choices).forEach((choice, at) => {
      const message = record(choice.message);
      const isKept = (index: number): boolean => kept.some(({ id }) => id === `${at}.${index}`);
      const all = records(message.tool_calls);
      const calls = all.filter((_call, index) => isKept(index));
      if (!isKept(all.length)) delete message.function_call;
      message.tool_calls = calls.length > 0 ? calls : undefined;
      if (calls.length === 0 && !message.function_call && /_calls?$/.test(text(choice.finish_reason)))
        choice.finish_reason = "stop";
      if (replacement === undefined) return;
      Object.assign(message, {
        content: replacement,
        reasoning_content: undefined,
        reasoning: undefined,
        refusal: null,
        audio: undefined,
      });
      choice.logprobs = null;
    });
  },

  write({ text: content = null, calls = [], isBlocked }, { body }) {
    const offered = tools(body);
    const tool_calls = calls.map(({ name, arguments: input, callId: id = newId("call_") }) =>
      offered.some((tool) => tool.name === name && tool.kind === "custom")
        ? { id, type: "custom", custom: { name, input } }
        : { id, type: "function", function: { name, arguments: input } },
    );
    const [asking, reason] =
      body.functions && !body.tools
        ? [{ function_call: tool_calls[0]?.function }, "function_call"]
        : [{ tool_calls }, "tool_calls"];
    const message = { role: "assistant", content, ...(calls.length > 0 && asking) };
    const finish_reason = isBlocked ? "content_filter" : calls.length > 0 ? reason : "stop";
    return {
      id: newId("chatcmpl-"),
      object: "chat.completion",
      created: Math.floor(Date.now() / 1000),
      model: body.model,
      choices: [{ index: 0, message, finish_reason }],
      usage: { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 },
    };
  },

  streams: ({ body }) => body.stream === true,
  framing: () => dataEventsUntilDone,

  assemble(events) {
    const choices = new Map<unknown, Json>();
    for (const { index = 0, delta, finish_reason } of events.flatMap((event) => records(event.choices))) {
      const choice = choices.get(index) ?? { index, message: { role: "assistant" } };
      mergeDelta(choice.message as Json, record(delta));
      choices.set(index, { ...choice, finish_reason: finish_reason ?? choice.finish_reason });
    }
    const error = events.find((event) => event.error)?.error;
    if (isFilter(error))
      choices.set(0, { index: 0, message: {}, ...choices.get(0), finish_reason: "content_filter" });
    else if (error || choices.size === 0) return undefined;
    return {
      ...events.findLast(({ id }) => id),
      object: "chat.completion",
      choices: [...choices.values()],
      usage: events.findLast(({ usage }) => usage)?.usage,
    };
  },

  toEvents({ choices, usage, ...rest }) {
    const chunks = records(choices).flatMap(({ index, message, finish_reason }) => {
      const calls = records(record(message).tool_calls).map((call, place) => ({ ...call, index: place }));
      const delta = { ...record(message), tool_calls: calls.length > 0 ? calls : undefined };
      return [
        { choices: [{ index, delta, finish_reason: null }] },
        { choices: [{ index, delta: {}, finish_reason }], usage },
      ];
    });
    return chunks.map((chunk) => ({ ...rest, object: "chat.completion.chunk", ...chunk }));
  },
};
