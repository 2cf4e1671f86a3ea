import {
  type Json,
  namedEvents,
  record,
  records,
  type Slot,
  slotAt,
  slotsAt,
  systemFirst,
  text,
  usageFrom,
  type Wire,
} from "./wire.ts";

const ENDINGS = { max_output_tokens: "truncated", content_filter: "blocked" } as const;

/** What the app is to act on: functions, shells, computer use, patches, and approvals of MCP calls. */
const isCall = (item: Json): boolean =>
  item.type === "mcp_approval_request" ||
  (typeof item.call_id === "string" && text(item.type).endsWith("_call"));

function itemEvents(item: Json, output_index: number): Json[] {
  const at = { item_id: item.id, output_index };
  const steps: Json[] = [];
  let start = item;
  if (item.type === "message") {
    start = { ...item, content: [] };
    records(item.content).forEach((part, content_index) => {
      const place = { ...at, content_index };
      steps.push({ type: "response.content_part.added", ...place, part: { ...part, text: "" } });
      steps.push({ type: "response.output_text.delta", ...place, delta: text(part.text), logprobs: [] });
      steps.push({ type: "response.output_text.done", ...place, text: text(part.text), logprobs: [] });
      steps.push({ type: "response.content_part.done", ...place, part });
    });
  } else if (item.type === "function_call") {
    start = { ...item, arguments: "" };
    steps.push({ type: "response.function_call_arguments.delta", ...at, delta: item.arguments });
    steps.push({
      type: "response.function_call_arguments.done",
      ...at,
      name: item.name,
      arguments: item.arguments,
    });
  }
  return [
    { type: "response.output_item.added", output_index, item: start },
    ...steps,
    { type: "response.output_item.done", output_index, item },
  ];
}

/** OpenAI Responses. */
export const responses: Wire = {
  path: /\/responses$/,

  slots(request) {
    const items = records(request.input);
    const names = new Map(items.filter(isCall).map((item) => [item.call_id, text(item.name)]));
    const inInput = items.flatMap((item): Slot[] => {
      if (/^(function|custom_tool)_call_output$/.test(text(item.type)))
        return slotsAt(item, "output", "tool-result", names.get(item.call_id));
      if (item.role === "user") return slotsAt(item, "content", "user");
      return item.role === "system" || item.role === "developer" ? slotsAt(item, "content", "system") : [];
    });
    const instructions = slotAt(request, "instructions", "system");
    const tools = records(request.tools).flatMap((tool) =>
      tool.name ? slotsAt(tool, "description", "tool-description", text(tool.name)) : [],
    );
    const said = typeof request.input === "string" ? slotsAt(request, "input", "user") : inInput;
    return systemFirst([...(instructions.text ? [instructions] : []), ...said, ...tools], instructions);
  },

  assemble(events) {
    const last = events.findLast(
      ({ type }) => type === "response.completed" || type === "response.incomplete",
    );
    if (!last) return undefined;
    // The app acts on the items that were streamed, which the last event need not repeat.
    const streamed = events.flatMap(({ type, item }) => (type === "response.output_item.done" ? [item] : []));
    return { ...record(last.response), ...(streamed.length > 0 && { output: streamed }) };
  },

  read(body) {
    if (!Array.isArray(body.output)) return undefined;
    const items = records(body.output);
    const { input_tokens, output_tokens } = record(body.usage);
    const calls = items.flatMap((item, index) =>
      isCall(item)
        ? {
            id: String(index),
            name: text(item.name ?? item.type),
            arguments:
              text(item.arguments ?? item.input) || JSON.stringify(item.action ?? item.operation ?? {}),
          }
        : [],
    );
    return {
      text: items
        .flatMap((item) => (item.type === "message" ? records(item.content) : []))
        .map((part) => text(part.text))
        .join(""),
      calls,
      ran: items.flatMap((item) =>
        item.type === "mcp_call" ? { name: text(item.name), arguments: text(item.arguments) } : [],
      ),
      usage: usageFrom(input_tokens, output_tokens),
      ending: Object.entries(ENDINGS).find(
        ([reason]) => reason === record(body.incomplete_details).reason,
      )?.[1],
    };
  },

  edit(body, kept, replacement) {
    const items = records(body.output).filter(
      (item, index) => !isCall(item) || kept.some(({ id }) => id === String(index)),
    );
    body.output = items;
    if (replacement === undefined) return;
    const content = [{ type: "output_text", text: replacement, annotations: [] }];
    const message = {
      type: "message",
      id: items.find(({ type }) => type === "message")?.id ?? "msg_injectest",
      role: "assistant",
      status: "completed",
      content,
    };
    // A call must keep the reasoning that led to it.
    body.output = [...(kept.length > 0 ? items.filter(({ type }) => type !== "message") : []), message];
    delete body.output_text;
  },

  blank: (model) => ({
    id: "resp_injectest",
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    status: "completed",
    model,
    output: [],
  }),

  toStream(body) {
    const events = [
      { type: "response.created", response: { ...body, status: "in_progress", output: [] } },
      ...records(body.output).flatMap(itemEvents),
      { type: body.status === "incomplete" ? "response.incomplete" : "response.completed", response: body },
    ];
    return namedEvents(events.map((event, sequence_number) => ({ ...event, sequence_number })));
  },
};
