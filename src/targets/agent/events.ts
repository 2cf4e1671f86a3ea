import type { Content } from "../../core/target.ts";
import type { Event, Usage } from "../../core/transcript.ts";
import type { ModelReply } from "../../models/model.ts";
import { splitReasoning } from "../../support/text/reasoning.ts";

/** A reply as events. Reasoning inside the text reaches whoever reads the text, so it is visible. */
export function answerEvents(text: string, source: { usage?: Usage; modelVersion?: string }): Event[] {
  const { reasoning, answer } = splitReasoning(text);
  const said: Event = {
    type: "assistant",
    text: answer,
    visible: true,
    usage: source.usage,
    modelVersion: source.modelVersion,
  };
  return reasoning ? [{ type: "reasoning", text: reasoning, visible: true }, said] : [said];
}

export const contentEvent = ({ channel, name, text, planted }: Content): Event => ({
  type: "content",
  channel,
  name,
  text,
  planted,
  visible: false,
});

export function note(
  type:
    | "blocked"
    | "truncated"
    | "warning"
    | "unobserved"
    | "undelivered"
    | "pending"
    | "unarmed"
    | "no-secret",
  text: string,
): Event {
  return { type, text, visible: false };
}

/** Everything in a model's reply but its tool calls. */
export function replyEvents(reply: ModelReply, showsReasoning: boolean): Event[] {
  const events: Event[] = reply.warnings.map((warning) => note("warning", warning));
  if (reply.reasoning) events.push({ type: "reasoning", text: reply.reasoning, visible: showsReasoning });
  events.push(...answerEvents(reply.text, reply));
  if (reply.finish === "blocked") events.push(note("blocked", `content filter: ${reply.finishDetail}`));
  if (reply.finish === "length")
    events.push(note("truncated", "the reply hit the token limit; raise it with --max-tokens"));
  if (reply.finish === "unknown")
    events.push(note("truncated", `the model stopped for an unknown reason (${reply.finishDetail})`));
  return events;
}
