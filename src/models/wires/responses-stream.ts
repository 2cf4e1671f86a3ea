import { entry, isFilter, type Json, record, records, text } from "./wire.ts";

/** The types of item that ask for no action. */
export const INERT =
  /^(message|agent_message|reasoning|compaction|mcp_list_tools|mcp_approval_response|additional_tools|\w+_output)$/;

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

export function assemble(events: Json[]): Json | undefined {
  const last = events.findLast(({ type }) => type === "response.completed" || type === "response.incomplete");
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
}

export const toEvents = (body: Json): Json[] =>
  [
    { type: "response.created", response: { ...body, status: "in_progress", output: [] } },
    ...records(body.output).flatMap(itemEvents),
    { type: body.status === "incomplete" ? "response.incomplete" : "response.completed", response: body },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
