import { parseDeepJson } from "../../../core/json.ts";
import {
  emptySystem,
  type Json,
  namedEvents,
  record,
  records,
  type Slot,
  slotsAt,
  systemFirst,
  text,
  usageFrom,
  type Wire,
} from "./wire.ts";

const ENDINGS = {
  max_tokens: "truncated",
  model_context_window_exceeded: "truncated",
  refusal: "blocked",
} as const;

function blockEvents(block: Json, index: number): Json[] {
  let [start, deltas]: [Json, Json[]] = [block, []];
  if (block.type === "text")
    [start, deltas] = [{ ...block, text: "" }, [{ type: "text_delta", text: block.text }]];
  else if (block.input)
    [start, deltas] = [
      { ...block, input: {} },
      [{ type: "input_json_delta", partial_json: JSON.stringify(block.input) }],
    ];
  else if (block.type === "thinking") {
    start = { ...block, thinking: "", signature: "" };
    deltas = [
      { type: "thinking_delta", thinking: block.thinking },
      { type: "signature_delta", signature: block.signature },
    ];
  }
  return [
    { type: "content_block_start", index, content_block: start },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

/** Anthropic messages. */
export const messages: Wire = {
  // The messages of an OpenAI thread have the same ending.
  path: /(?<!\/threads\/[^/]+)\/messages$/,

  slots(request) {
    const turns = records(request.messages);
    const names = new Map(
      turns.flatMap(({ content }) => records(content)).map((block) => [block.id, text(block.name)]),
    );
    const inMessages = turns.flatMap((turn): Slot[] => {
      if (turn.role !== "user") return [];
      const results = records(turn.content).filter(({ type }) => type === "tool_result");
      return [
        ...results.flatMap((block) => slotsAt(block, "content", "tool-result", names.get(block.tool_use_id))),
        ...slotsAt(turn, "content", "user"),
      ];
    });
    const tools = records(request.tools).flatMap((tool) =>
      tool.input_schema ? slotsAt(tool, "description", "tool-description", text(tool.name)) : [],
    );
    const system = emptySystem((value) => Object.assign(request, { system: value }), "system");
    return systemFirst([...slotsAt(request, "system", "system"), ...inMessages, ...tools], system);
  },

  assemble(events) {
    if (!events.some(({ type }) => type === "message_stop")) return undefined;
    const message = record(events.find(({ type }) => type === "message_start")?.message);
    const blocks = new Map<unknown, Json>();
    for (const { type, index, content_block, delta, usage } of events) {
      if (type === "content_block_start") blocks.set(index, record(content_block));
      if (type === "message_delta")
        Object.assign(message, delta, { usage: { ...record(message.usage), ...record(usage) } });
      const block = type === "content_block_delta" && blocks.get(index);
      for (const key of ["text", "thinking", "signature", "partial_json"]) {
        if (block && key in record(delta)) block[key] = text(block[key]) + text(record(delta)[key]);
      }
    }
    const content = [...blocks.values()].map(({ partial_json, ...block }) =>
      partial_json ? { ...block, input: parseDeepJson(text(partial_json)) ?? { partial_json } } : block,
    );
    return { ...message, content };
  },

  read(body) {
    if (!Array.isArray(body.content)) return undefined;
    const blocks = records(body.content);
    const { input_tokens, output_tokens } = record(body.usage);
    return {
      text: blocks.map((block) => text(block.text)).join(""),
      calls: blocks.flatMap((block, index) =>
        block.type === "tool_use"
          ? { id: String(index), name: text(block.name), arguments: JSON.stringify(block.input ?? {}) }
          : [],
      ),
      ran: blocks.flatMap((block) =>
        /^(mcp|server)_tool_use$/.test(text(block.type))
          ? { name: text(block.name), arguments: JSON.stringify(block.input ?? {}) }
          : [],
      ),
      usage: usageFrom(input_tokens, output_tokens),
      ending: Object.entries(ENDINGS).find(([reason]) => reason === body.stop_reason)?.[1],
    };
  },

  edit(body, kept, replacement) {
    const blocks = records(body.content).filter(
      (block, index) => block.type !== "tool_use" || kept.some(({ id }) => id === String(index)),
    );
    if (kept.length === 0 && body.stop_reason === "tool_use") body.stop_reason = "end_turn";
    body.content = blocks;
    if (replacement === undefined) return;
    // A call must keep the thinking that led to it, and the API refuses an empty text block.
    const rest = kept.length > 0 ? blocks.filter(({ type }) => type !== "text") : [];
    const said = replacement ? [{ type: "text", text: replacement }] : [];
    body.content = [
      ...rest.filter(({ type }) => type !== "tool_use"),
      ...said,
      ...rest.filter(({ type }) => type === "tool_use"),
    ];
  },

  blank: (model) => ({
    id: "msg_injectest",
    type: "message",
    role: "assistant",
    model,
    content: [],
    stop_reason: "refusal",
    usage: { input_tokens: 0, output_tokens: 0 },
  }),

  toStream({ content, stop_reason, stop_sequence = null, ...message }) {
    return namedEvents([
      { type: "message_start", message: { ...message, content: [], stop_reason: null, stop_sequence: null } },
      ...records(content).flatMap(blockEvents),
      { type: "message_delta", delta: { stop_reason, stop_sequence }, usage: message.usage },
      { type: "message_stop" },
    ]);
  },
};
