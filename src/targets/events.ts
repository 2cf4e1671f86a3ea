import type { Event, Usage } from "../core/transcript.ts";
import { splitReasoning } from "../text/reasoning.ts";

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

export function note(type: "blocked" | "truncated" | "warning", text: string): Event {
  return { type, text, visible: false };
}
