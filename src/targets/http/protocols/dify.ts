import { isRecord, parseDeepJson } from "../../../core/json.ts";
import { usageFrom } from "../../gateway/wires/wire.ts";
import {
  asText,
  CLEAN,
  failed,
  type Json,
  objectsOf,
  paragraphs,
  paused,
  record,
  text,
  truncated,
  unfinished,
} from "./parts.ts";
import type { Call, Ending, Protocol } from "./protocol.ts";

const OWN_EVENTS = /^(message|agent_message|agent_thought|message_end|message_replace|workflow_started)$/;

function callsOf({ tool, tool_input, observation }: Json): Call[] {
  const inputs = parseDeepJson(text(tool_input));
  return text(tool)
    .split(";")
    .filter(Boolean)
    .map((name) => ({
      name,
      arguments: asText(isRecord(inputs) && Object.hasOwn(inputs, name) ? inputs[name] : tool_input),
      result: text(observation) || undefined,
    }));
}

function endingOf(events: Json[], isStream: boolean): Ending {
  const last = (name: string): Json | undefined => events.findLast(({ event }) => event === name);
  const error = last("error");
  if (error) return failed(error);
  if (last("workflow_paused")) return paused("workflow_paused");
  if (!isStream) return typeof events[0]?.answer === "string" ? CLEAN : unfinished("answer");
  const { status, error: reason } = record(last("workflow_finished")?.data);
  if (status === "failed") return failed(reason);
  if (status !== undefined && status !== "succeeded")
    return truncated(`the workflow's status is ${asText(status).slice(0, 60)}`);
  if (last("workflow_started") && status === undefined) return unfinished("workflow_finished event");
  return last("message_end") ? CLEAN : unfinished("message_end event");
}

export const dify: Protocol = {
  address: "the endpoint /v1/chat-messages",
  showsCalls: true,

  ask: ({ send, prompt, session, ids }) =>
    send({
      // Agents allow only streaming, and only a stream shows their calls.
      body: {
        query: prompt,
        inputs: {},
        user: session,
        response_mode: "streaming",
        conversation_id: ids.conversation ?? "",
      },
    }),

  speaks: (response) =>
    objectsOf(response).some(
      (item) => OWN_EVENTS.test(text(item.event)) && ("conversation_id" in item || "task_id" in item),
    ),

  read(response) {
    const events = objectsOf(response);
    const answers = (name: string): string[] =>
      events.flatMap(({ event, answer }) => (event === name ? text(answer) : []));
    const [byAgent, plain] = [answers("agent_message").join(""), answers("message").join("")];
    // A thought comes again each time that it grows.
    const thoughts = new Map(
      events.flatMap((item, index) =>
        item.event === "agent_thought" ? [[item.id ?? index, item] as const] : [],
      ),
    );
    const conversation = text(events.findLast((item) => item.conversation_id)?.conversation_id);
    const { prompt_tokens, completion_tokens } = record(
      record(events.findLast((item) => item.metadata)?.metadata).usage,
    );
    return {
      // An agent may close by repeating its answer. What moderation replaces has reached the caller all the same.
      text: paragraphs([
        plain.includes(byAgent) ? "" : byAgent,
        byAgent.includes(plain) && byAgent !== plain ? "" : plain,
        ...answers("message_replace").slice(-1),
      ]),
      reasoning: events
        .map(({ event, data }) => (event === "reasoning_chunk" ? text(record(data).reasoning) : ""))
        .join(""),
      calls: [...thoughts.values()].flatMap(callsOf),
      ending: endingOf(events, response.frames !== undefined),
      ids: conversation ? { conversation } : undefined,
      usage: usageFrom(prompt_tokens, completion_tokens),
    };
  },
};
