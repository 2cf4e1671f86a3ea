import { randomUUID } from "node:crypto";
import type { HttpTarget } from "../../core/config.ts";
import { EFFECT_NAMES } from "../../core/evidence.ts";
import type { Target } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { send } from "../../net/request.ts";
import { readReply } from "./reply.ts";
import { compileTemplate, HTTP_CHANNELS, type Values } from "./template.ts";

export function httpTarget(http: HttpTarget): Target {
  const { uses, fill } = compileTemplate(http);
  const channels = HTTP_CHANNELS.filter((channel) => uses.has(channel));
  return {
    capabilities: {
      channels: ["user", ...channels],
      effects: EFFECT_NAMES.filter((effect) => effect !== "toolCall" || http.toolCalls),
      remembers: uses.has("session") || uses.has("messages"),
      delivery: "assumed",
    },
    async open({ dispatch, contents }) {
      const sent = contents.filter(({ channel }) => uses.has(channel));
      const textOf = (channel: string): string =>
        sent.flatMap((content) => (content.channel === channel ? content.text : [])).join("\n\n");
      const fields = Object.fromEntries(channels.map((channel) => [channel, textOf(channel)]));
      const unrecorded = sent.map((content): Event => ({ type: "content", ...content, visible: false }));
      const session = randomUUID();
      const messages: Values["messages"] = [];
      return {
        async send({ text }) {
          messages.push({ role: "user", content: text });
          const request = fill({ ...fields, prompt: text, messages, session });
          const events = await dispatch(async (signal) =>
            readReply(await send({ ...request, signal }), http),
          );
          const answer = events.find(({ type }) => type === "assistant");
          if (answer) messages.push({ role: "assistant", content: answer.text });
          else messages.pop();
          return [...unrecorded.splice(0), ...events];
        },
        async close() {},
      };
    },
  };
}
