import { reportedUsage } from "../../core/usage.ts";
import { namedEvents } from "./framing.ts";
import { assemble, INERT, toEvents } from "./responses-stream.ts";
import { encodedText, filled, fixedBelow, slotAt, slotsAt, systemFirst, textsBelow } from "./slots.ts";
import {
  areKept,
  argumentsOf,
  type Call,
  endingOf,
  entry,
  type Json,
  listAt,
  newId,
  openAiDemand,
  optional,
  type Result,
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

function callsIn(item: Json, index: number): WireCall[] {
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

function otherSlotsOfItem(item: Json): Slot[] {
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

  otherSlots: (request) => [
    ...records(request.input).flatMap(otherSlotsOfItem),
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
      if (!isResult(item)) return item.role ? textTurn(roleOf(item), textIn(item.content)) : [];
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
      ...textTurn("system", text(request.instructions)),
      ...textTurn("user", text(request.input)),
      ...items.flatMap(inItem),
    ];
  },

  demand: (request) => openAiDemand(record(request.text).format, request.tool_choice),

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
      calls: items.flatMap(callsIn),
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
    const items = records(body.output).filter((item, index) => areKept(callsIn(item, index), kept));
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
  assemble,
  toEvents,
};
