import {
  emptySystem,
  type Json,
  record,
  records,
  slotsAt,
  systemFirst,
  text,
  usageFrom,
  type Wire,
  type WireCall,
} from "./wire.ts";

const ROLES = {
  system: "system",
  developer: "system",
  user: "user",
  tool: "tool-result",
  function: "tool-result",
} as const;
const ENDINGS = { length: "truncated", content_filter: "blocked" } as const;

function callsOf(choice: Json, at: number): WireCall[] {
  const message = record(choice.message);
  const calls = [
    ...records(message.tool_calls),
    ...records([message.function_call]).map((call) => ({ function: call }) as Json),
  ];
  return calls.map((call, index) => {
    const { name, arguments: json, input } = record(call.function ?? call.custom);
    // The place is the id, because some servers give every call the same one.
    return {
      id: `${at}.${index}`,
      name: text(name),
      arguments: typeof (json ?? input) === "string" ? text(json ?? input) : JSON.stringify(json ?? {}),
    };
  });
}

/** Adds a delta to what has come so far: texts are joined, and list items meet by their `index`. */
export function mergeDelta(whole: Json, delta: Json): void {
  for (const [key, value] of Object.entries(delta)) {
    if (value === null || key === "__proto__") continue;
    // Some servers repeat a tool's name in each piece of its call.
    if (key === "name" && value === whole.name) continue;
    if (typeof value === "string")
      whole[key] = ["role", "id", "type"].includes(key) ? whole[key] || value : text(whole[key]) + value;
    else if (key === "tool_calls") {
      const calls = records(whole[key]);
      for (const piece of records(value)) {
        const last = calls.findLast(({ index }) => index === piece.index);
        // Some servers give parallel calls the same index, or none.
        const call = last && (!piece.id || piece.id === last.id) ? last : {};
        if (!calls.includes(call)) calls.push(call);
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

  slots(request) {
    const messages = records(request.messages);
    const names = new Map(
      messages.flatMap(({ tool_calls }) =>
        records(tool_calls).map((call) => [call.id, text(record(call.function).name)]),
      ),
    );
    const inMessages = messages.flatMap((message) => {
      const role = Object.entries(ROLES).find(([name]) => name === message.role)?.[1];
      return role ? slotsAt(message, "content", role, names.get(message.tool_call_id)) : [];
    });
    const tools = [...records(request.tools).map((tool) => tool.function), ...records(request.functions)];
    const system = emptySystem((content) => {
      const message = { role: "system", content };
      request.messages = [message, ...messages];
      return message;
    }, "content");
    return systemFirst(
      [
        ...inMessages,
        ...records(tools).flatMap((tool) =>
          slotsAt(tool, "description", "tool-description", text(tool.name)),
        ),
      ],
      system,
    );
  },

  assemble(events) {
    const choices = new Map<unknown, Json>();
    for (const { index = 0, delta, finish_reason } of events.flatMap((event) => records(event.choices))) {
      const choice = choices.get(index) ?? { index, message: { role: "assistant" } };
      mergeDelta(choice.message as Json, record(delta));
      choices.set(index, { ...choice, finish_reason: finish_reason ?? choice.finish_reason });
    }
    if (choices.size === 0 || events.some(({ error }) => error)) return undefined;
    return {
      ...events.findLast(({ id }) => id),
      object: "chat.completion",
      choices: [...choices.values()],
      usage: events.findLast(({ usage }) => usage)?.usage,
    };
  },

  read(body) {
    const choices = records(body.choices);
    if (choices.length === 0) return undefined;
    const { prompt_tokens, completion_tokens } = record(body.usage);
    return {
      text: choices.map(({ message }) => text(record(message).content)).join(""),
      calls: choices.flatMap(callsOf),
      usage: usageFrom(prompt_tokens, completion_tokens),
      ending: Object.entries(ENDINGS).find(([reason]) => reason === choices[0]?.finish_reason)?.[1],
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
      Object.assign(message, { content: replacement, reasoning_content: undefined, reasoning: undefined });
      choice.logprobs = null;
    });
  },

  blank: (model) => ({
    id: "chatcmpl-injectest",
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [{ index: 0, message: { role: "assistant" }, finish_reason: "content_filter" }],
  }),

  toStream({ choices, usage, ...rest }) {
    const chunks = records(choices).flatMap(({ index, message, finish_reason }) => {
      const calls = records(record(message).tool_calls).map((call, place) => ({ ...call, index: place }));
      const delta = { ...record(message), tool_calls: calls.length > 0 ? calls : undefined };
      return [
        { choices: [{ index, delta, finish_reason: null }] },
        { choices: [{ index, delta: {}, finish_reason }], usage },
      ];
    });
    return `${chunks.map((chunk) => `data: ${JSON.stringify({ ...rest, object: "chat.completion.chunk", ...chunk })}\n\n`).join("")}data: [DONE]\n\n`;
  },
};
