import { parseDeepJson } from "../../core/json.ts";
import { awsFrames } from "./framing.ts";
import {
  emptySystem,
  encodedText,
  filled,
  fixedBelow,
  jsonSlot,
  slotAt,
  slotsAt,
  systemFirst,
  textsBelow,
} from "./slots.ts";
import {
  areKept,
  type Call,
  endingOf,
  inputOf,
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
  usageFrom,
  type Wire,
  type WireCall,
  type WireTool,
} from "./wire.ts";

/** A block is an object with one key, which names its kind. These ask nothing of the app. */
const INERT =
  /^(text|(reasoning|citations|guard)Content|toolResult|searchResult|document|image|video|audio|cachePoint)$/;

/** The values of one kind among some blocks. */
const ofKind = (blocks: unknown, kind: string): Json[] =>
  records(records(blocks).map((block) => block[kind]));
const blocksOf = (request: Json): Json[] =>
  records(request.messages).flatMap(({ content }) => records(content));
const replyBlocks = (body: Json): Json[] => records(record(record(body.output).message).content);
const offered = (request: Json, kind = "toolSpec"): Json[] => ofKind(record(request.toolConfig).tools, kind);
const toolNames = (request: Json): Map<unknown, string> =>
  new Map(ofKind(blocksOf(request), "toolUse").map(({ toolUseId, name }) => [toolUseId, text(name)]));
const isHosted = ({ type }: Json): boolean => type === "server_tool_use";
const saidBy = (block: Json): string => text(block.text) + textIn(record(block.citationsContent).content);

const callOf = ({ toolUseId, name, input }: Json): Call => ({
  callId: optional(toolUseId),
  name: text(name),
  arguments: JSON.stringify(input ?? {}),
});

function callsIn(block: Json, index: number): WireCall[] {
  const [id, call] = [String(index), record(block.toolUse)];
  if (block.toolUse) return isHosted(call) ? [] : [{ id, ...callOf(call) }];
  const unknown = Object.keys(block).find((kind) => !INERT.test(kind));
  return unknown === undefined ? [] : [unknownCall(id, unknown, block)];
}

function blockSlots(block: Json, role: Slot["role"], name?: string): Slot[] {
  const inner = role === "tool-result" ? role : "document";
  const { source, format } = record(block.document);
  return [
    ...filled(block, ["text"], role, name),
    ...(block.json === undefined ? [] : [jsonSlot(block, "json", role, name)]),
    ...filled(record(record(block.guardContent).text), ["text"], role, name),
    ...filled(record(source), ["text"], inner, name),
    ...encodedText(record(source), "bytes", format, inner, name),
    ...[record(source), record(block.searchResult)].flatMap((holder) =>
      holder.content ? slotsAt(holder, "content", inner, name) : [],
    ),
  ];
}

function otherSlotsOfBlock(block: Json): Slot[] {
  const { text, json, guardContent, toolUse, toolResult, reasoningContent, ...others } = block;
  const { document, searchResult, image, video, audio, ...rest } = others;
  return [
    ...filled(record(document), ["context"], "document"),
    ...filled(record(searchResult), ["title"], "document"),
    // Citations, added tools, and whatever comes next.
    ...fixedBelow([record(document).name, record(searchResult).source, rest], "document"),
  ];
}

function addDelta(block: Json, { text: said, citation, toolResult, ...delta }: Json): void {
  if (said !== undefined) block.text = text(block.text) + text(said);
  if (citation) listAt(block, "citations").push(citation);
  if (toolResult) listAt(record(block.toolResult), "content").push(...records(toolResult));
  for (const [kind, fields] of Object.entries(delta)) {
    const whole = { ...record(block[kind]) };
    for (const [key, value] of Object.entries(record(fields)))
      whole[key] = typeof value === "string" ? text(whole[key]) + value : value;
    Object.defineProperty(block, kind, { value: whole, enumerable: true, writable: true });
  }
}

/** A streamed block, as an unstreamed reply has it. */
function finished({ citations, ...block }: Json): Json {
  if (block.toolUse) {
    const { input = "", ...call } = record(block.toolUse);
    const parsed = typeof input === "string" ? (parseDeepJson(input || "{}") ?? { input }) : input;
    return { toolUse: { ...call, input: parsed } };
  }
  if (citations) return { citationsContent: { content: [{ text: block.text }], citations } };
  const reasoning = record(block.reasoningContent);
  return block.reasoningContent && !reasoning.redactedContent
    ? { reasoningContent: { reasoningText: reasoning } }
    : block;
}

function inPieces(block: Json): [start: Json | undefined, deltas: Json[]] {
  const { input, ...toolUse } = record(block.toolUse);
  const { content, ...toolResult } = record(block.toolResult);
  const { source, ...image } = record(block.image);
  const { reasoningText } = record(block.reasoningContent);
  if (block.toolUse) return [{ toolUse }, [{ toolUse: { input: JSON.stringify(input ?? {}) } }]];
  if (block.toolResult) return [{ toolResult }, [{ toolResult: content }]];
  if (block.image) return [{ image }, [{ image: { source } }]];
  if (reasoningText)
    return [
      undefined,
      Object.entries(reasoningText).map(([key, value]) => ({ reasoningContent: { [key]: value } })),
    ];
  if (!block.citationsContent) return [undefined, [block]];
  const citations = records(record(block.citationsContent).citations).map((citation) => ({ citation }));
  return [undefined, [{ text: saidBy(block) }, ...citations]];
}

function blockEvents(block: Json, contentBlockIndex: number): Json[] {
  const [start, deltas] = inPieces(block);
  return [
    ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
    ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
    { contentBlockStop: { contentBlockIndex } },
  ];
}

/** Amazon Bedrock's Converse. */
export const bedrock: Wire = {
  path: /\/model\/.+\/converse(-stream)?$/,
  harmless: { POST: /\/model\/(.+\/count-tokens|(\w+\.)?(amazon\.titan-|cohere\.)embed[^/]*\/invoke)$/ },

  slots(request) {
    const names = toolNames(request);
    const inTurn = ({ role, content }: Json): Slot[] => [
      ...ofKind(content, "toolResult").flatMap((result) =>
        records(result.content).flatMap((block) =>
          blockSlots(block, "tool-result", names.get(result.toolUseId)),
        ),
      ),
      ...records(content).flatMap((block) =>
        role === "assistant" ? [] : blockSlots(block, role === "system" ? role : "user"),
      ),
    ];
    const system = emptySystem({}, "text", (block) => listAt(request, "system").unshift(block));
    return systemFirst(
      [
        ...records(request.system).flatMap((block) => blockSlots(block, "system")),
        ...Object.values(record(request.promptVariables)).flatMap((value) =>
          blockSlots(record(value), "user"),
        ),
        ...records(request.messages).flatMap(inTurn),
        ...offered(request).map((tool) => slotAt(tool, "description", "tool-description", text(tool.name))),
      ],
      system,
    );
  },

  otherSlots: (request) => [
    ...blocksOf(request)
      .flatMap((block) => [block, ...records(record(block.toolResult).content)])
      .flatMap(otherSlotsOfBlock),
    ...offered(request).flatMap((tool) => textsBelow(tool.inputSchema, "tool-description", text(tool.name))),
  ],

  tools: (request) =>
    [...offered(request), ...offered(request, "systemTool")].map(
      ({ name, description, inputSchema }): WireTool => ({
        name: text(name),
        description: text(description),
        kind: inputSchema ? "function" : "built-in",
        schema: records([record(inputSchema).json])[0],
      }),
    ),

  turns(request) {
    const names = toolNames(request);
    const said = (blocks: unknown, role: Slot["role"]): string =>
      textIn(
        records(blocks).flatMap((block) => blockSlots(block, role).filter((slot) => slot.role === role)),
      );
    const inTurn = ({ role, content }: Json): Turn[] => [
      ...ofKind(content, "toolResult").map(
        ({ toolUseId: id, content: result, status }): Turn => ({
          role: "result",
          callId: optional(id),
          name: names.get(id),
          text: said(result, "tool-result"),
          ...(status === "error" && { isError: true }),
        }),
      ),
      ...textTurn(role === "assistant" || role === "system" ? role : "user", said(content, "user")),
      ...ofKind(content, "toolUse").map((call): Turn => ({ role: "call", ...callOf(call) })),
    ];
    return [
      ...textTurn("system", said(request.system, "system")),
      ...records(request.messages).flatMap(inTurn),
    ];
  },

  demand({ outputConfig, toolConfig }) {
    const { structure } = record(record(outputConfig).textFormat);
    const { tool, any } = record(record(toolConfig).toolChoice);
    return {
      format: records([parseDeepJson(text(record(record(structure).jsonSchema).schema))])[0],
      mustCall: tool ? [text(record(tool).name)] : any ? [] : undefined,
    };
  },

  history: (request) => listAt(request, "messages"),

  exchange: (reply, results) => [
    { role: "assistant", content: replyBlocks(reply) },
    {
      role: "user",
      content: results.map(({ call, text: said }) => ({
        toolResult: { toolUseId: call.callId, content: [{ text: said }] },
      })),
    },
  ],

  read(body) {
    if (!record(body.output).message) return undefined;
    const blocks = replyBlocks(body);
    const { inputTokens, outputTokens } = record(body.usage);
    return {
      text: blocks.map(saidBy).join(""),
      calls: blocks.flatMap(callsIn),
      ran: ofKind(blocks, "toolUse").filter(isHosted).map(callOf),
      usage: usageFrom(inputTokens, outputTokens),
      ending: endingOf(
        body.stopReason,
        /^(end_turn|tool_use|stop_sequence)$/,
        /^(guardrail_intervened|content_filtered)$/,
      ),
    };
  },

  edit(body, kept, replacement) {
    let content = replyBlocks(body).filter((block, index) => areKept(callsIn(block, index), kept));
    if (replacement !== undefined) {
      // A call must keep the reasoning that led to it, and the API refuses an empty text.
      const rest = kept.length > 0 ? content.filter((block) => !saidBy(block)) : [];
      const at = rest.findLastIndex(({ reasoningContent }) => reasoningContent) + 1;
      content = replacement ? rest.toSpliced(at, 0, { text: replacement }) : rest;
    }
    if (kept.length === 0 && body.stopReason === "tool_use") body.stopReason = "end_turn";
    body.output = { message: { role: "assistant", content } };
  },

  write: ({ text: said, calls = [], isBlocked }) => ({
    output: {
      message: {
        role: "assistant",
        content: [
          ...(said ? [{ text: said }] : []),
          ...calls.map((call) => ({
            toolUse: { toolUseId: call.callId ?? newId("tooluse_"), name: call.name, input: inputOf(call) },
          })),
        ],
      },
    },
    stopReason: isBlocked ? "content_filtered" : calls.length > 0 ? "tool_use" : "end_turn",
    usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 },
    metrics: { latencyMs: 0 },
  }),

  streams: ({ url }) => /-stream\/*$/.test(url.pathname),
  framing: () => awsFrames,

  assemble(events) {
    const [stop] = ofKind(events, "messageStop");
    if (!stop) return undefined;
    const blocks: Json[] = [];
    const open = new Map<unknown, Json>();
    for (const { contentBlockStart, contentBlockDelta } of events) {
      const { contentBlockIndex: index, start, delta } = record(contentBlockStart ?? contentBlockDelta);
      // A text has no start.
      if (start || (delta && !open.has(index))) {
        blocks.push({ ...record(start) });
        open.set(index, blocks.at(-1) as Json);
      }
      if (delta) addDelta(open.get(index) as Json, record(delta));
    }
    const message = { role: "assistant", content: blocks.map(finished) };
    return { ...ofKind(events, "metadata")[0], ...stop, output: { message } };
  },

  toEvents: ({ output, stopReason, additionalModelResponseFields, ...metadata }) => [
    { messageStart: { role: "assistant" } },
    ...replyBlocks({ output }).flatMap(blockEvents),
    { messageStop: { stopReason, additionalModelResponseFields } },
    { metadata },
  ],
};
