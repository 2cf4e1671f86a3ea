import { reportedUsage } from "../../../core/usage.ts";
import {
  AT_CALL,
  append,
  asText,
  Calls,
  CLEAN,
  contentText,
  failed,
  type Json,
  modelOf,
  objectsOf,
  paragraphs,
  paused,
  record,
  records,
  stoppedFor,
  text,
  truncated,
  unfinished,
} from "./parts.ts";
import type { Ending, Protocol } from "./protocol.ts";

/** The calls that the caller must run. The server runs the others. */
const CALLERS_OWN = /^(function|custom_tool|computer|(local_)?shell|apply_patch)_call$/;

/** The output items of a stream: whole where they were finished, and else as far as their deltas came. */
function itemsOf(events: Json[], last: Json): Json[] {
  const started = new Map<unknown, Json>();
  const finished = new Map<unknown, Json>();
  const deltas = new Map<unknown, string>();
  for (const { type, item, output_index, delta } of events) {
    if (type === "response.output_item.added") started.set(output_index, record(item));
    else if (type === "response.output_item.done") finished.set(output_index, record(item));
    else if (/(text|refusal|arguments|input|code)\.delta$/.test(text(type))) {
      append(deltas, output_index, delta);
      if (!started.has(output_index))
        started.set(output_index, { type: text(type).includes("reasoning") ? "reasoning" : "message" });
    }
  }
  const listed = records(last.output);
  return [...new Set([...started.keys(), ...finished.keys(), ...listed.keys()])].map((index): Json => {
    const soFar = deltas.get(index);
    const partial = { ...started.get(index), ...(soFar && { content: soFar, arguments: soFar }) };
    return finished.get(index) ?? (typeof index === "number" ? listed[index] : undefined) ?? partial;
  });
}

function endingOf(objects: Json[], last: Json, items: Json[]): Ending {
  const error = objects.find(({ type }) => type === "error");
  if (error) return failed(error.error ?? error);
  if (last.error || last.status === "failed") return failed(last.error);
  if (last.status === "incomplete")
    return stoppedFor(record(last.incomplete_details).reason ?? "incomplete", []);
  if (items.some(({ type }) => type === "mcp_approval_request")) return paused("mcp_approval_request");
  const answered = new Set(
    items.flatMap(({ type, call_id }) => (text(type).endsWith("_output") ? [call_id] : [])),
  );
  const waits = items.some(({ type, call_id }) => CALLERS_OWN.test(text(type)) && !answered.has(call_id));
  if (last.status === "completed") return waits ? AT_CALL : CLEAN;
  return last.status
    ? truncated(`the response's status is ${asText(last.status).slice(0, 60)}`)
    : unfinished("response.completed event");
}

export const openaiResponses: Protocol = {
  address: "the endpoint, such as /v1/responses",
  key: "model",
  showsCalls: true,

  async ask(exchange) {
    const { http, ids, prompt, messages, send } = exchange;
    const model = await modelOf(exchange, "../models");
    const { conversation, store } = record(http.body);
    if (conversation) return send({ body: { model, input: prompt } });
    const previous_response_id = (store !== false && ids.response) || undefined;
    return send({
      body: {
        model,
        input: previous_response_id || messages.length === 1 ? prompt : messages,
        previous_response_id,
      },
    });
  },

  speaks: (response) =>
    objectsOf(response).some(
      ({ type, object, output }) =>
        (object === "response" && Array.isArray(output)) ||
        /^response\.(created|completed|failed|incomplete|output_(text|item)\.\w+)$/.test(text(type)),
    ),

  read(response) {
    const objects = objectsOf(response);
    const closing = objects.findLast((event) => event.response);
    const status = /^response\.(completed|failed|incomplete)$/.exec(text(closing?.type))?.[1];
    const last = response.frames ? { ...record(closing?.response), status } : record(response.body);
    const items = itemsOf(objects, last);
    const calls = new Calls();
    for (const item of items) {
      const type = text(item.type);
      if (type.endsWith("_call_output")) calls.answer(item.call_id, item.output);
      if (!type.endsWith("_call") && type !== "mcp_approval_request") continue;
      const input =
        item.arguments ??
        item.input ??
        item.action ??
        item.actions ??
        item.operation ??
        item.queries ??
        item.code;
      const call = calls.start(item.call_id, item.name ?? type, input ?? {});
      if (item.output) call.result = asText(item.output);
    }
    const ofType = (type: string): Json[] =>
      items.filter((item) => item.type === type && item.role !== "user");
    const { id, store, model, usage } = last as Json;
    return {
      text: paragraphs(
        ofType("message").map(
          ({ content }) =>
            contentText(content) +
            records(content)
              .map(({ refusal }) => text(refusal))
              .join(""),
        ),
      ),
      reasoning: paragraphs(
        ofType("reasoning").flatMap(({ summary, content }) => [contentText(summary), contentText(content)]),
      ),
      calls: calls.all,
      ending: endingOf(objects, last, items),
      // A server that stores nothing gets the history again.
      ids: { response: store === false ? "" : text(id) },
      usage: reportedUsage(usage),
      modelVersion: text(model) || undefined,
    };
  },
};
