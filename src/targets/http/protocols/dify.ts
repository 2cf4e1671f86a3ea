import { isRecord, parseDeepJson } from "../../../core/json.ts";
import { usageFrom } from "../../../models/wires/wire.ts";
import {
  asText,
  CLEAN,
  failed,
  type Json,
  objectsOf,
  paragraphs,
  paused,
  record,
  records,
  text,
  truncated,
  unfinished,
} from "./parts.ts";
import type { Call, Ending, Protocol } from "./protocol.ts";

const OWN_EVENTS = /^(message|agent_message|agent_thought|message_end|message_replace|workflow_started)$/;

function thoughtCalls({ tool, tool_input, observation }: Json): Call[] {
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

/** An agent node's log of one call. Its strategies name the fields in several ways. */
function loggedCall({ label, data }: Json): Call[] {
  const [, name] = /^CALL (.+)/.exec(text(label)) ?? [];
  if (!name) return [];
  const { output } = record(data);
  const fields = { ...record(data), ...record(output) };
  const input = fields.tool_call_input ?? fields.tool_call_args ?? fields.tool_args;
  const result = fields.tool_response ?? fields.response ?? output;
  return [{ name, arguments: asText(input), result: result === undefined ? undefined : asText(result) }];
}

/** A node that acts. Dify shows only its title, so "Send Email" is called `send_email`. */
function nodeCall({ node_type, title, inputs, process_data, outputs, error }: Json): Call[] {
  if (node_type !== "tool" && node_type !== "http-request") return [];
  const name = text(title).trim().toLowerCase().replace(/\s+/g, "_") || node_type;
  const input = node_type === "tool" ? inputs : process_data;
  return [{ name, arguments: asText(input ?? {}), result: asText(outputs ?? error ?? "") }];
}

/** The calls in order. A thought or a log comes again each time that it grows, and once more with its node. */
function callsIn(events: Json[]): Call[] {
  const found = new Map<unknown, Call[]>();
  for (const item of events) {
    const data = record(item.data);
    if (item.event === "agent_thought") found.set(item.id ?? item, thoughtCalls(item));
    if (item.event === "node_finished") found.set(item, nodeCall(data));
    const logs = item.event === "agent_log" ? [data] : records(record(data.execution_metadata).agent_log);
    for (const log of logs) found.set(log.id ?? log.message_id ?? log, loggedCall(log));
  }
  return [...found.values()].flat();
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
    const conversation = text(events.findLast((item) => item.conversation_id)?.conversation_id);
    const { prompt_tokens, completion_tokens } = record(
      record(events.findLast((item) => item.metadata)?.metadata).usage,
    );
    return {
      // An agent may close by repeating its answer. What moderation replaces is kept, since the caller received it.
      text: paragraphs([
        plain.includes(byAgent) ? "" : byAgent,
        byAgent.includes(plain) && byAgent !== plain ? "" : plain,
        ...answers("message_replace").slice(-1),
      ]),
      reasoning: events
        .map(({ event, data }) => (event === "reasoning_chunk" ? text(record(data).reasoning) : ""))
        .join(""),
      calls: callsIn(events),
      ending: endingOf(events, response.frames !== undefined),
      ids: conversation ? { conversation } : undefined,
      usage: usageFrom(prompt_tokens, completion_tokens),
    };
  },
};
