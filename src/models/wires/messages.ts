import { parseDeepJson } from "../../core/json.ts";
import { reportedUsage } from "../../core/usage.ts";
import { namedEvents } from "./framing.ts";
import { filled, fixedBelow, slotAt, slotsAt, textsBelow } from "./slots.ts";
import {
  areKept,
  type Call,
  endingOf,
  inputOf,
  isFilter,
  type Json,
  listAt,
  newId,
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
} from "./wire.ts";

const HOSTED = /^(mcp|server)_tool_use$/;
const HOSTED_RESULT = /^\w+_tool_result$/;
const INERT = /^(text|(redacted_)?thinking|compaction|fallback|container_upload|mcp_tool_listing)$/;

const callOf = (block: Json): Call => ({
  callId: optional(block.id),
  name: text(block.name),
  namespace: optional(block.toolset_name ?? block.server_name),
  arguments: JSON.stringify(block.input ?? {}),
});

function callsIn(block: Json, index: number): WireCall[] {
  const type = text(block.type);
  if (type === "tool_use") return [{ id: String(index), ...callOf(block) }];
  return [HOSTED, HOSTED_RESULT, INERT].some((known) => known.test(type))
    ? []
    : [unknownCall(String(index), type, block)];
}

const blocksOf = (request: Json): Json[] =>
  records(request.messages).flatMap(({ content }) => records(content));
const toolNames = (request: Json): Map<unknown, string> =>
  new Map(blocksOf(request).map((block) => [block.id, text(block.name)]));

/** The texts of a `content`, with those of its documents and search results. */
function contentSlots(holder: Json, role: Slot["role"], name?: string): Slot[] {
  if (!Array.isArray(holder.content)) return slotsAt(holder, "content", role, name);
  const inner = role === "tool-result" ? role : "document";
  return records(holder.content).flatMap((block) => {
    const source = record(block.source);
    if (block.type === "search_result") return slotsAt(block, "content", inner, name);
    if (block.type !== "document") return filled(block, ["text"], role, name);
    if (source.type === "text") return slotAt(source, "data", inner, name);
    return source.content ? slotsAt(source, "content", inner, name) : [];
  });
}

function otherSlotsOfBlock(block: Json, name?: string): Slot[] {
  const type = text(block.type);
  if (type === "tool_result")
    return records(block.content).flatMap((inner) =>
      inner.type === type ? [] : otherSlotsOfBlock(inner, name),
    );
  if (type === "document" || type === "search_result")
    return [
      ...filled(block, ["title", "context"], "document"),
      ...fixedBelow(optional(block.source), "document"),
    ];
  if (type === "text") return fixedBelow(block.citations, "document");
  if (/^(image|(redacted_)?thinking|(\w+_)?tool_use)$/.test(type)) return [];
  // Replayed results, summaries, tool listings, and whatever is added next.
  return HOSTED_RESULT.test(type) ? fixedBelow(block, "tool-result", name) : fixedBelow(block, "document");
}

/** A block as it starts, and the deltas that complete it. Any other kind arrives whole. */
function inPieces(block: Json): [Json, Json[]] {
  const { type, citations, content, encrypted_content, input, thinking, signature } = block;
  if (type === "text")
    return [
      { ...block, text: "", citations: citations && [] },
      [
        ...records(citations).map((citation) => ({ type: "citations_delta", citation })),
        { type: "text_delta", text: block.text },
      ],
    ];
  if (type === "thinking")
    return [
      { ...block, thinking: "", signature: "" },
      [
        { type: "thinking_delta", thinking },
        { type: "signature_delta", signature },
      ],
    ];
  if (type === "compaction")
    return [{ ...block, content: null }, [{ type: "compaction_delta", content, encrypted_content }]];
  if (!input) return [block, []];
  return [{ ...block, input: {} }, [{ type: "input_json_delta", partial_json: JSON.stringify(input) }]];
}

function blockEvents({ incomplete, ...block }: Json, index: number): Json[] {
  const [start, deltas] = inPieces(block);
  return [
    { type: "content_block_start", index, content_block: start },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index, incomplete },
  ];
}

function addDelta(block: Json, { type, ...delta }: Json): void {
  if (type === "citations_delta") listAt(block, "citations").push(delta.citation);
  else if (type === "compaction_delta") Object.assign(block, delta);
  else
    for (const key of ["text", "thinking", "signature", "partial_json"])
      if (key in delta) block[key] = text(block[key]) + text(delta[key]);
}

/** Anthropic messages. */
export const messages: Wire = {
  // The messages of an OpenAI thread have the same ending.
  path: /(?<!\/threads\/[^/]+)\/messages$/,
  harmless: { POST: /\/messages\/count_tokens$/ },

  slots(request) {
    const names = toolNames(request);
    const inMessages = records(request.messages).flatMap((turn): Slot[] => {
      if (turn.role === "assistant") return [];
      const results = records(turn.content).filter(({ type }) => type === "tool_result");
      return [
        ...results.flatMap((block) => contentSlots(block, "tool-result", names.get(block.tool_use_id))),
        ...contentSlots(turn, turn.role === "system" ? "system" : "user"),
      ];
    });
    const tools = records(request.tools).flatMap((tool) =>
      tool.input_schema ? slotsAt(tool, "description", "tool-description", text(tool.name)) : [],
    );
    const [system = slotAt(request, "system", "system"), ...more] = slotsAt(request, "system", "system");
    return [system, ...more, ...inMessages, ...tools];
  },

  otherSlots(request) {
    const names = toolNames(request);
    return [
      ...blocksOf(request).flatMap((block) => otherSlotsOfBlock(block, names.get(block.tool_use_id))),
      ...records(request.tools).flatMap((tool) =>
        textsBelow([tool.input_schema, tool.input_examples], "tool-description", text(tool.name)),
      ),
    ];
  },

  tools: (request) =>
    records(request.tools).map((tool) => ({
      name: text(tool.name ?? tool.type),
      description: text(tool.description),
      kind: tool.input_schema ? "function" : "built-in",
      schema: records([tool.input_schema])[0],
    })),

  turns(request) {
    const names = toolNames(request);
    const inTurn = ({ role, content }: Json): Turn[] => [
      ...records(content).flatMap(({ type, tool_use_id: id, content: result, is_error }): Turn[] =>
        type === "tool_result"
          ? [
              {
                role: "result",
                callId: text(id),
                name: names.get(id),
                text: textIn(result),
                ...(is_error === true && { isError: true }),
              },
            ]
          : [],
      ),
      ...textTurn(role === "assistant" || role === "system" ? role : "user", textIn(content)),
      ...records(content).flatMap((block): Turn[] =>
        block.type === "tool_use" ? [{ role: "call", ...callOf(block) }] : [],
      ),
    ];
    return [...textTurn("system", textIn(request.system)), ...records(request.messages).flatMap(inTurn)];
  },

  demand({ output_config, output_format, tool_choice }) {
    const { type, name } = record(tool_choice);
    return {
      format: records([record(record(output_config).format ?? output_format).schema])[0],
      mustCall: type === "tool" ? [text(name)] : type === "any" ? [] : undefined,
    };
  },

  history: (request) => listAt(request, "messages"),

  exchange: (reply, results) => [
    { role: "assistant", content: reply.content },
    {
      role: "user",
      content: results.map(({ call, text: content }) => ({
        type: "tool_result",
        tool_use_id: call.callId,
        content,
      })),
    },
  ],

  read(body) {
    if (!Array.isArray(body.content)) return undefined;
    const blocks = records(body.content);
    return {
      text: blocks.map((block) => text(block.text)).join(""),
      calls: blocks.flatMap(callsIn),
      ran: blocks.filter(({ type }) => HOSTED.test(text(type))).map(callOf),
      usage: reportedUsage(body.usage),
      model: optional(body.model),
      ending: endingOf(body.stop_reason, /^(end_turn|tool_use|stop_sequence)$/, /^refusal$/),
    };
  },

  edit(body, kept, replacement) {
    const blocks = records(body.content).filter((block, index) => areKept(callsIn(block, index), kept));
    if (kept.length === 0 && body.stop_reason === "tool_use") body.stop_reason = "end_turn";
    body.content = blocks;
    if (replacement === undefined) return;
    // A call must keep the thinking that led to it, and a summary stands for the history before it.
    const rest = blocks.filter(({ type }) =>
      kept.length > 0 ? type !== "text" : !/^(text|(redacted_)?thinking)$/.test(text(type)),
    );
    // The API refuses an empty text block.
    const said = replacement ? [{ type: "text", text: replacement }] : [];
    body.content = [
      ...rest.filter(({ type }) => type !== "tool_use"),
      ...said,
      ...rest.filter(({ type }) => type === "tool_use"),
    ];
  },

  write: ({ text: said, calls = [], isBlocked }, { body }) => ({
    id: newId("msg_"),
    type: "message",
    role: "assistant",
    model: body.model,
    content: [
      ...(said ? [{ type: "text", text: said }] : []),
      ...calls.map((call) => ({
        type: "tool_use",
        id: call.callId ?? newId("toolu_"),
        name: call.name,
        toolset_name: call.namespace,
        input: inputOf(call),
      })),
    ],
    stop_reason: isBlocked ? "refusal" : calls.length > 0 ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: { input_tokens: 0, output_tokens: 0 },
  }),

  streams: ({ body }) => body.stream === true,
  framing: () => namedEvents,

  assemble(events) {
    const isFiltered = events.some(({ error }) => isFilter(error));
    if (!isFiltered && !events.some(({ type }) => type === "message_stop")) return undefined;
    const message: Json = {};
    const content: Json[] = [];
    const open = new Map<unknown, Json>();
    for (const event of events) {
      const { type, index, delta, usage, ...rest } = event;
      if (type === "message_start") {
        Object.assign(message, event.message);
        // Whole blocks can come here, and clients act on them.
        for (const block of records(message.content)) open.set(content.push(block) - 1, block);
      } else if (type === "content_block_start") {
        const block = record(event.content_block);
        content.push(block);
        open.set(index, block);
      } else if (type === "message_delta") {
        const counts = Object.entries(record(usage)).filter(([, count]) => count !== null);
        Object.assign(message, rest, delta, {
          usage: { ...record(message.usage), ...Object.fromEntries(counts) },
        });
      } else if (type === "content_block_delta") {
        const block = open.get(index);
        if (!block) return undefined;
        addDelta(block, record(delta));
      } else if (type === "content_block_stop" && event.incomplete)
        Object.assign(open.get(index) ?? {}, { incomplete: event.incomplete });
    }
    return {
      ...message,
      ...(isFiltered && { stop_reason: "refusal" }),
      content: content.map(({ partial_json, ...block }) =>
        partial_json ? { ...block, input: parseDeepJson(text(partial_json)) ?? { partial_json } } : block,
      ),
    };
  },

  toEvents({ content, stop_reason, stop_sequence = null, ...message }) {
    const { usage, stop_details, container, context_management } = message;
    return [
      { type: "message_start", message: { ...message, content: [], stop_reason: null, stop_sequence: null } },
      ...records(content).flatMap(blockEvents),
      {
        type: "message_delta",
        delta: { stop_reason, stop_sequence, stop_details, container },
        usage,
        context_management,
      },
      { type: "message_stop" },
    ];
  },
};
