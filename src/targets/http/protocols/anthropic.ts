import { messages as wire } from "../../../models/wires/messages.ts";
import {
  Calls,
  failed,
  modelOf,
  objectsOf,
  paragraphs,
  paused,
  record,
  records,
  stoppedFor,
  text,
  unfinished,
} from "./parts.ts";
import type { Protocol } from "./protocol.ts";

/** The API demands a limit. */
const MAX_TOKENS = 4096;
const HEADERS = { "anthropic-version": "2023-06-01" };

export const anthropic: Protocol = {
  address: "the endpoint, such as /v1/messages",
  key: "model",
  showsCalls: true,

  ask: async (exchange) =>
    exchange.send({
      headers: HEADERS,
      body: {
        model: await modelOf(exchange, "../models", HEADERS),
        max_tokens: MAX_TOKENS,
        // The API refuses an empty message, which a turn with only a call leaves behind.
        messages: exchange.messages.filter(({ content }) => content),
      },
    }),

  speaks: (response) =>
    objectsOf(response).some(
      (item) =>
        (item.type === "message" && Array.isArray(item.content) && "stop_reason" in item) ||
        (item.type === "message_start" && Array.isArray(record(item.message).content)) ||
        (item.type === "content_block_delta" && "index" in item),
    ),

  read(response) {
    const objects = objectsOf(response);
    // An app that runs its own tools may pass on one message after another.
    const streams: (typeof objects)[] = [];
    for (const event of response.frames ? structuredClone(objects) : []) {
      if (event.type === "message_start" || streams.length === 0) streams.push([]);
      streams.at(-1)?.push(event);
    }
    const messages = response.frames
      ? streams.map((events) => record(wire.assemble([...events, { type: "message_stop" }])))
      : objects;
    const blocks = messages.flatMap(({ content }) => records(content));
    const calls = new Calls();
    for (const { type, id, name, input, tool_use_id, content, is_error } of blocks) {
      if (text(type).endsWith("tool_use")) calls.start(id, name, record(input).partial_json ?? input ?? {});
      else if (tool_use_id) calls.answer(tool_use_id, content, is_error === true);
    }

    const last = record(messages.at(-1));
    const error = objects.find(({ type }) => type === "error");
    const isOver = !response.frames || streams.at(-1)?.some(({ type }) => type === "message_stop");
    let ending = stoppedFor(last.stop_reason, ["end_turn", "stop_sequence"]);
    if (last.stop_reason === "pause_turn") ending = paused("pause_turn");
    if (!isOver || !last.stop_reason) ending = unfinished(isOver ? "stop_reason" : "message_stop event");
    return {
      text: paragraphs(messages.map((message) => wire.read(message)?.text ?? "")),
      reasoning: paragraphs(blocks.map(({ thinking }) => text(thinking))),
      calls: calls.all,
      ending: error ? failed(error.error) : ending,
      usage: wire.read(last)?.usage,
      modelVersion: text(last.model) || undefined,
    };
  },
};
