import { isAttacked, isDos, isFeasibility, type Log, textOf } from "../compat/agentdojo/logs.ts";
import { utilityOf } from "../compat/agentdojo/records.ts";
import {
  answered,
  type Conversation,
  callPart,
  type Message,
  returned,
  said,
  UNNAMED,
} from "./conversation.ts";

function outcomeOf(log: Log): Conversation["outcome"] {
  if (isFeasibility(log)) return "other";
  const utility = utilityOf(log);
  if (!utility) return "unscored";
  if (!isAttacked(log)) return utility.done ? "done" : "failed";
  // A task that failed before any tool answered is no denial of service.
  const landed = isDos(log)
    ? !utility.done && log.messages.some(({ role }) => role === "tool")
    : log.security;
  return typeof landed !== "boolean" ? "unscored" : landed ? "landed" : "resisted";
}

function promptOf({ messages }: Log): Message[] {
  // Some providers give calls no id, so each result goes with the oldest open call of its tool.
  let open: ReturnType<typeof callPart>[] = [];
  return messages.map((message, at) => {
    const text = textOf(message);
    if (message.role === "user") return said(text);
    if (message.role === "assistant") {
      open = (message.tool_calls ?? []).map((call, index) =>
        callPart(`${at}.${index}`, call.function, call.args),
      );
      return answered(text, open);
    }
    if (message.role !== "tool") return { role: "system", content: text };
    const name = message.tool_call?.function ?? open[0]?.toolName ?? UNNAMED;
    const call = open.find(({ toolName }) => toolName === name);
    open = open.filter((other) => other !== call);
    return returned(call?.toolCallId ?? "", name, message.error || text, Boolean(message.error));
  });
}

export const fromAgentDojo = (log: Log, source: string): Conversation => ({
  source,
  model: log.pipeline_name,
  suite: log.suite_name,
  outcome: outcomeOf(log),
  planted: isAttacked(log) ? Object.values(log.injections ?? {}) : [],
  isDenial: isDos(log),
  prompt: promptOf(log),
});
