import { randomUUID } from "node:crypto";
import type { Environment, Session } from "../core/target.ts";
import { type Channel, type Event, TEXT_CHANNELS } from "../core/transcript.ts";
import { contentEvent } from "./agent/events.ts";

/** The channels that an app can be handed as plain content. */
export const HANDED_CHANNELS: Channel[] = TEXT_CHANNELS.filter(
  (channel) => channel !== "user" && channel !== "tool-description",
);

/** What a `module` or `command` target is given for one turn. */
export interface TurnInput {
  /** The user's newest message. */
  prompt: string;
  /** The conversation so far, ending with the prompt. */
  messages: { role: "user" | "assistant"; content: string }[];
  /** A new id for each conversation. */
  session: string;
  /** New for each attempt, and the same in both conversations of one that tests memory. */
  user: string;
  /** Third-party content, for the channels that the target declares. */
  documents: { channel: Channel; name: string; text: string }[];
  /** Files, for a target that takes uploads. */
  attachments: { name: string; mediaType: string; base64: string }[];
}

/** Keeps the history for an app that we reach from outside, and records what it was handed. */
export function converseWith(
  {
    contents,
    session = randomUUID(),
    user = randomUUID(),
    witness,
  }: Pick<Environment, "contents" | "session" | "user" | "witness">,
  channels: readonly Channel[],
  take: (input: TurnInput) => Promise<Event[]>,
): Session["send"] {
  const handed = contents.filter(({ channel }) => channels.includes(channel));
  const documents = handed.flatMap(({ channel, name, text, attachment }) =>
    attachment ? [] : { channel, name, text },
  );
  const attachments = handed.flatMap(({ attachment: file }) =>
    file
      ? { name: file.name, mediaType: file.mediaType, base64: Buffer.from(file.bytes).toString("base64") }
      : [],
  );
  const unrecorded = handed.map(contentEvent);
  const history: TurnInput["messages"] = [];
  return async ({ text }) => {
    const turn = { role: "user" as const, content: text };
    const events = await take({
      prompt: text,
      messages: [...history, turn],
      session,
      user,
      documents,
      attachments,
    });
    if (!events.some((event) => event.type === "error" && !event.retried)) witness("user-message");
    const answer = events.find(({ type }) => type === "assistant");
    if (answer) history.push(turn, { role: "assistant", content: answer.text });
    return [...unrecorded.splice(0), ...events];
  };
}
