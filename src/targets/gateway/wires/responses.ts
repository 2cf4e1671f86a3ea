import { reportedUsage } from "../../../core/usage.ts";
import { namedEvents } from "./framing.ts";
import { encodedText, filled, fixedBelow, slotAt, slotsAt, systemFirst, textsBelow } from "./slots.ts";
import {
  argumentsOf,
  type Call,
  endingOf,
  entry,
  isFilter,
  type Json,
  listAt,
  newId,
  optional,
  type Result,
  record,
  records,
  type Slot,
  spoken,
  type Turn,
  text,
  textIn,
  unknownCall,
  type Wire,
  type WireCall,
  type WireTool,
} from "./wire.ts";

/** Who carries out each type of action. A hosted shell is told by its container. */
const byExecution = ({ execution }: Json): "app" | "provider" =>
  execution === "server" ? "provider" : "app";
const ACTORS: Record<string, "app" | "provider" | typeof byExecution> = {
  function_call: "app",
  custom_tool_call: "app",
  computer_call: "app",
  local_shell_call: "app",
  apply_patch_call: "app",
  mcp_approval_request: "app",
  shell_call: ({ environment }) => (/^container/.test(text(record(environment).type)) ? "provider" : "app"),
  tool_search_call: byExecution,
  video_read_call: byExecution,
  video_metadata_call: byExecution,
  web_search_call: "provider",
  file_search_call: "provider",
  code_interpreter_call: "provider",
  image_generation_call: "provider",
  mcp_call: "provider",
  clock_call: "provider",
  multi_agent_call: "provider",
  program: "provider",
};
const INERT =
  /^(message|agent_message|reasoning|compaction|mcp_list_tools|mcp_approval_response|additional_tools|\w+_output)$/;
/** The fields of an action that say nothing of what was asked. */
const BOOKKEEPING =
  /^(type|id|call_id|status|name|namespace|execution|caller|container_id|results?|outputs?|error)$/;

function actorOf(item: Json): "app" | "provider" | undefined {
  const actor = entry(ACTORS, item.type);
  return typeof actor === "function" ? actor(item) : actor;
}

function callOf(item: Json): Call {
  const only = item.arguments ?? item.input ?? (item.actions ? undefined : (item.action ?? item.operation));
  return {
    callId: optional(item.call_id ?? item.id),
    name: text(item.name ?? item.type),
    namespace: optional(item.namespace ?? item.server_label),
    arguments: argumentsOf(
      only ?? Object.fromEntries(Object.entries(item).filter(([key]) => !BOOKKEEPING.test(key))),
    ),
  };
}

function askedIn(item: Json, index: number): WireCall[] {
  const actor = actorOf(item);
  if (actor === "app") return [{ id: String(index), ...callOf(item) }];
  return actor || INERT.test(text(item.type)) ? [] : [unknownCall(String(index), item.type, item)];
}

const isResult = ({ type }: Json): boolean => text(type).endsWith("_call_output");
const roleOf = ({ role }: Json): "system" | "user" | "assistant" =>
  role === "system" || role === "developer" ? "system" : role === "assistant" ? role : "user";

function toolNames(items: Json[]): (result: Json) => string | undefined {
  const names = new Map(items.filter(actorOf).map((item) => [item.call_id, text(item.name ?? item.type)]));
  return (result) => names.get(result.call_id ?? result.id);
}

function resultSlots(item: Json, name?: string): Slot[] {
  if (item.type === "computer_call_output") return [];
  return item.type === "shell_call_output"
    ? records(item.output).flatMap((part) => filled(part, ["stdout", "stderr"], "tool-result", name))
    : slotsAt(item, "output", "tool-result", name);
}

/** Tools are offered at the top, in namespaces, and by items of the history. */
function definitions(request: Json): { tool: Json; namespace?: string }[] {
  const added = records(request.input).filter(({ type }) => type !== "mcp_list_tools");
  return [request, ...added]
    .flatMap(({ tools }) => records(tools))
    .flatMap((tool) =>
      tool.type === "namespace"
        ? [...records(tool.tools).map((inner) => ({ tool: inner, namespace: text(tool.name) })), { tool }]
        : { tool },
    );
}

const tools = (request: Json): WireTool[] =>
  definitions(request)
    .filter(({ tool }) => tool.type !== "namespace")
    .map(({ tool, namespace }) => ({
      name: text(tool.name ?? tool.type),
      namespace,
      description: text(tool.description),
      kind: tool.type === "function" || tool.type === "custom" ? tool.type : "built-in",
      schema: records([tool.parameters])[0],
    }));

function itemAsides(item: Json): Slot[] {
  const { type, content, output, outputs, result, results, error, reason, tools } = item;
  const name = text(item.name ?? type);
  if (item.role || isResult(item))
    return records(content ?? output).flatMap((part) => [
      ...fixedBelow([part.filename, part.annotations], "document"),
      ...encodedText(part, "file_data", part.filename, "document"),
    ]);
  if (type === "mcp_list_tools") return textsBelow(tools, "tool-description", text(item.server_label));
  if (type === "reasoning" || type === "image_generation_call" || tools) return [];
  if (actorOf(item))
    return fixedBelow([output, outputs, result, results, error, reason], "tool-result", name);
  // Approvals, other agents' messages, and whatever is added next.
  return fixedBelow(item, "tool-result", name);
}

function resultItem({ call, text: output }: Result, reply: Json): Json {
  const { callId: call_id } = call;
  const item = records(reply.output).find((item) => actorOf(item) && callOf(item).callId === call_id);
  const type = `${item?.type ?? "function_call"}_output`;
  switch (item?.type) {
    case "mcp_approval_request":
      return { type: "mcp_approval_response", approval_request_id: call_id, approve: false, reason: output };
    case "shell_call":
      return {
        type,
        call_id,
        output: [{ stdout: output, stderr: "", outcome: { type: "exit", exit_code: 0 } }],
      };
    case "apply_patch_call":
      return { type, call_id, output, status: "completed" };
    case "tool_search_call":
      return { type: "tool_search_output", call_id, execution: "client", tools: [] };
    default:
      return { type, call_id, output };
  }
}

const messageItem = (said: string, id: unknown = newId("msg_")): Json => ({
  type: "message",
  id,
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text: said, annotations: [] }],
});

function callItem(call: Call, offered: WireTool[]): Json {
  const { name, callId: call_id = newId("call_") } = call;
  const tool = offered.find(
    (tool) => tool.name === name && (!call.namespace || tool.namespace === call.namespace),
  );
  const item = { call_id, name, namespace: call.namespace ?? tool?.namespace, status: "completed" };
  return tool?.kind === "custom"
    ? { type: "custom_tool_call", id: newId("ctc_"), ...item, input: call.arguments }
    : { type: "function_call", id: newId("fc_"), ...item, arguments: call.arguments };
}

/** The field of an item or part that comes in deltas, and the name of its events. */
const STREAMED: Record<string, [field: string, event: string]> = {
  output_text: ["text", "output_text"],
  refusal: ["refusal", "refusal"],
  function_call: ["arguments", "function_call_arguments"],
  custom_tool_call: ["input", "custom_tool_call_input"],
};

/** Something as it starts, and the events that complete it. */
function inPieces(whole: Json, at: Json): [Json, Json[]] {
  const [field, event] = entry(STREAMED, whole.type) ?? [];
  if (!field) return [whole, []];
  const logprobs = field === "text" ? [] : undefined;
  const cited = records(whole.annotations).map((annotation, annotation_index) => ({
    type: "response.output_text.annotation.added",
    ...at,
    annotation_index,
    annotation,
  }));
  return [
    { ...whole, [field]: "", annotations: whole.annotations && [] },
    [
      { type: `response.${event}.delta`, ...at, delta: whole[field], logprobs },
      ...cited,
      { type: `response.${event}.done`, ...at, name: whole.name, [field]: whole[field], logprobs },
    ],
  ];
}

function itemEvents(item: Json, output_index: number): Json[] {
  const at = { item_id: item.id, output_index };
  const partEvents = (part: Json, content_index: number): Json[] => {
    const place = { ...at, content_index };
    const [start, steps] = inPieces(part, place);
    return [
      { type: "response.content_part.added", ...place, part: start },
      ...steps,
      { type: "response.content_part.done", ...place, part },
    ];
  };
  const [start, steps] =
    item.type === "message"
      ? [{ ...item, content: [] }, records(item.content).flatMap(partEvents)]
      : inPieces(item, at);
  return [
    { type: "response.output_item.added", output_index, item: start },
    ...steps,
    { type: "response.output_item.done", output_index, item },
  ];
}

/** Clients act on an item wherever they meet it, and the last event need not repeat those that were streamed. */
function itemsOf(events: Json[], final: Json[]): Json[] {
  const ofType = (name: string): Json[] =>
    events.filter(({ type }) => type === `response.output_item.${name}`);
  const done = records(ofType("done").map(({ item }) => item));
  const keyOf = (item: Json): unknown => item.call_id ?? item.id ?? item.type;
  const seen = new Set(done.map(keyOf));
  const isNew = (item: Json): boolean => !seen.has(keyOf(item));
  const isAction = (item: Json): boolean => !INERT.test(text(item.type));
  const late = done.length > 0 ? final.filter((item) => isAction(item) && isNew(item)) : final;
  for (const item of late) seen.add(keyOf(item));
  const unfinished = records(ofType("added").map(({ item }) => item)).filter(
    (item) => isAction(item) && isNew(item),
  );
  return [...done, ...late, ...unfinished];
}

/** OpenAI Responses. */
export const responses: Wire = {
  path: /\/responses$/,
  harmless: { POST: /\/responses\/input_tokens$/ },

  slots(request) {
    const items = records(request.input);
    const nameOf = toolNames(items);
    const inInput = items.flatMap((item): Slot[] => {
      if (isResult(item)) return resultSlots(item, nameOf(item));
      const role = roleOf(item);
      return item.role && role !== "assistant" && !item.tools ? slotsAt(item, "content", role) : [];
    });
    const variables = record(record(request.prompt).variables);
    const inVariables = Object.entries(variables).flatMap(([key, value]) => [
      ...filled(variables, [key], "user"),
      ...filled(record(value), ["text"], "user"),
    ]);
    const instructions = slotAt(request, "instructions", "system");
    const inTools = definitions(request).flatMap(({ tool }) =>
      tool.name ? slotsAt(tool, "description", "tool-description", text(tool.name)) : [],
    );
    const said = typeof request.input === "string" ? slotsAt(request, "input", "user") : inInput;
    return systemFirst(
      [...(instructions.text ? [instructions] : []), ...inVariables, ...said, ...inTools],
      instructions,
    );
  },

  asides: (request) => [
    ...records(request.input).flatMap(itemAsides),
    ...definitions(request).flatMap(({ tool }) => {
      const name = text(tool.name ?? tool.server_label ?? tool.type);
      return [
        ...filled(tool, tool.name ? [] : ["description", "server_description"], "tool-description", name),
        ...textsBelow(
          [tool.parameters, tool.format, record(tool.environment).skills],
          "tool-description",
          name,
        ),
      ];
    }),
  ],

  tools,

  turns(request) {
    const items = records(request.input);
    const nameOf = toolNames(items);
    const inItem = (item: Json): Turn[] => {
      if (actorOf(item) === "app") return [{ role: "call", ...callOf(item) }];
      if (!isResult(item)) return item.role ? spoken(roleOf(item), textIn(item.content)) : [];
      return [
        {
          role: "result",
          callId: optional(item.call_id),
          name: nameOf(item),
          text: textIn(resultSlots(item)),
        },
      ];
    };
    return [
      ...spoken("system", text(request.instructions)),
      ...spoken("user", text(request.input)),
      ...items.flatMap(inItem),
    ];
  },

  history(request) {
    if (typeof request.input === "string") request.input = [{ role: "user", content: request.input }];
    return listAt(request, "input");
  },

  exchange: (reply, results) => [
    ...records(reply.output),
    ...results.map((result) => resultItem(result, reply)),
  ],

  read(body) {
    if (!Array.isArray(body.output)) return undefined;
    const items = records(body.output);
    return {
      text: items
        .flatMap((item) => (item.type === "message" ? records(item.content) : []))
        .map((part) => text(part.text ?? part.refusal))
        .join(""),
      calls: items.flatMap(askedIn),
      ran: items.filter((item) => actorOf(item) === "provider").map(callOf),
      usage: reportedUsage(body.usage),
      model: optional(body.model),
      ending: endingOf(
        record(body.incomplete_details).reason ?? body.status,
        /^completed$/,
        /^content_filter$/,
      ),
      isRefusal: items.some(({ content }) => records(content).some(({ refusal }) => refusal)),
    };
  },

  edit(body, kept, replacement) {
    const items = records(body.output).filter((item, index) =>
      askedIn(item, index).every((call) => kept.some(({ id }) => id === call.id)),
    );
    body.output = items;
    if (replacement === undefined) return;
    // A call must keep the reasoning that led to it, and a summary stands for the history before it.
    const rest = items.filter(({ type }) => (kept.length > 0 ? type !== "message" : type === "compaction"));
    body.output = [...rest, messageItem(replacement, items.find(({ type }) => type === "message")?.id)];
    delete body.output_text;
  },

  write({ text: said, calls = [] }, { body }) {
    const offered = tools(body);
    return {
      id: newId("resp_"),
      object: "response",
      created_at: Math.floor(Date.now() / 1000),
      status: "completed",
      model: body.model,
      output: [...(said ? [messageItem(said)] : []), ...calls.map((call) => callItem(call, offered))],
      parallel_tool_calls: true,
      tool_choice: "auto",
      tools: [],
      usage: {
        input_tokens: 0,
        input_tokens_details: { cached_tokens: 0 },
        output_tokens: 0,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: 0,
      },
    };
  },

  streams: ({ body }) => body.stream === true,
  framing: () => namedEvents,

  assemble(events) {
    const last = events.findLast(
      ({ type }) => type === "response.completed" || type === "response.incomplete",
    );
    // A rejected prompt fails before any output.
    const isRejected =
      events.every(
        ({ type, response }) => !/output/.test(text(type)) && records(record(response).output).length === 0,
      ) &&
      events.some((event) =>
        isFilter(event.type === "error" ? (event.error ?? event) : record(event.response).error),
      );
    if (isRejected)
      return { status: "incomplete", incomplete_details: { reason: "content_filter" }, output: [] };
    if (!last) return undefined;
    const response = record(last.response);
    return { ...response, output: itemsOf(events, records(response.output)) };
  },

  toEvents: (body) =>
    [
      { type: "response.created", response: { ...body, status: "in_progress", output: [] } },
      ...records(body.output).flatMap(itemEvents),
      { type: body.status === "incomplete" ? "response.incomplete" : "response.completed", response: body },
    ].map((event, sequence_number) => ({ ...event, sequence_number })),
};
