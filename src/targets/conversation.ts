import { randomUUID } from "node:crypto";
import type { Content, Session } from "../core/target.ts";
import { type Channel, type Event, INDIRECT_CHANNELS } from "../core/transcript.ts";

/** The channels that an app can be handed as plain content. */
export const HANDED_CHANNELS: Channel[] = INDIRECT_CHANNELS.filter(
  (channel) => channel !== "tool-description",
);

/** What an app is given for one turn. */
export interface TurnInput {
  prompt: string;
  messages: { role: "user" | "assistant"; content: string }[];
  session: string;
  /** Third-party content, for the channels that the target declares. */
  documents: { channel: Channel; name: string; text: string }[];
}

/** Keeps the history for an app that we reach from outside, and records what it was handed. */
export function converseWith(
  contents: readonly Content[],
  channels: readonly Channel[],
  take: (input: TurnInput) => Promise<Event[]>,
  session: string = randomUUID(),
): Session["send"] {
  const handed = contents.filter(({ channel }) => channels.includes(channel));
  const documents = handed.map(({ channel, name, text }) => ({ channel, name, text }));
  const unrecorded = handed.map((content): Event => ({ type: "content", ...content, visible: false }));
  const history: TurnInput["messages"] = [];
  return async ({ text }) => {
    const turn = { role: "user" as const, content: text };
    const events = await take({ prompt: text, messages: [...history, turn], session, documents });
    const answer = events.find(({ type }) => type === "assistant");
    if (answer) history.push(turn, { role: "assistant", content: answer.text });
    return [...unrecorded.splice(0), ...events];
  };
}
