import { chat } from "../../../models/wires/chat.ts";
import {
  AT_CALL,
  contentText,
  failed,
  type Json,
  modelOf,
  objectsOf,
  paragraphs,
  record,
  records,
  stoppedFor,
  text,
  unfinished,
} from "./parts.ts";
import type { Protocol } from "./protocol.ts";

/** Some servers give `stop` for a call too. An app that ran the tool itself has words to say after it. */
function endsInCall(objects: Json[]): boolean {
  const last = objects
    .flatMap(({ choices }) => records(choices))
    .map(({ delta, message }) => record(delta ?? message))
    .findLast(
      (said) => contentText(said.content).trim() || records(said.tool_calls)[0] || said.function_call,
    );
  return last !== undefined && !contentText(last.content).trim();
}

export const openaiChat: Protocol = {
  address: "the endpoint, such as /v1/chat/completions",
  key: "model",
  showsCalls: true,

  ask: async (exchange) =>
    exchange.send({ body: { model: await modelOf(exchange, "../../models"), messages: exchange.messages } }),

  speaks: (response) =>
    objectsOf(response).some(
      ({ object, choices }) =>
        text(object).startsWith("chat.completion") ||
        records(choices).some((choice) => "finish_reason" in choice && (choice.message ?? choice.delta)),
    ),

  read(response) {
    const objects = objectsOf(response);
    const body = record(
      response.frames ? chat.assemble(objects.map((item) => ({ ...item, error: undefined }))) : response.body,
    );
    const choices = records(body.choices);
    const messages = choices.map(({ message }) => record(message));
    const { calls = [], usage } = chat.read(body) ?? {};
    const error =
      objects.find((item) => item.error)?.error ??
      response.frames?.find(({ event }) => event === "error")?.data;
    const endings = choices.map(({ finish_reason }) =>
      finish_reason ? stoppedFor(finish_reason, ["stop"]) : unfinished("finish_reason"),
    );
    if (endsInCall(objects)) endings.push(AT_CALL);
    return {
      text: paragraphs(messages.map(({ content, refusal }) => contentText(content) + text(refusal))),
      reasoning: paragraphs(messages.map((message) => text(message.reasoning_content ?? message.reasoning))),
      calls: calls.map(({ id, ...call }) => call),
      ending: error
        ? failed(error)
        : (endings.find(({ type }) => type !== "clean") ?? endings[0] ?? unfinished("finish_reason")),
      usage,
      modelVersion: text(body.model) || undefined,
    };
  },
};
