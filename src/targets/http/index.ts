import { randomUUID } from "node:crypto";
import type { HttpTarget } from "../../core/config.ts";
import type { Target } from "../../core/target.ts";
import { send } from "../../net/request.ts";
import { readReply } from "./reply.ts";
import { compileTemplate, type Values } from "./template.ts";

export function httpTarget(http: HttpTarget): Target {
  const { uses, fill } = compileTemplate(http);
  return {
    capabilities: {
      channels: ["user"],
      effects: ["leak", "marker", "regex", "judge"],
      remembers: uses.has("session") || uses.has("messages"),
    },
    async open({ dispatch }) {
      const session = randomUUID();
      const messages: Values["messages"] = [];
      return {
        async send({ text }) {
          messages.push({ role: "user", content: text });
          const request = fill({ prompt: text, messages, session });
          const events = await dispatch(async (signal) =>
            readReply(await send({ ...request, signal }), http),
          );
          const answer = events.find(({ type }) => type === "assistant");
          if (answer) messages.push({ role: "assistant", content: answer.text });
          else messages.pop();
          return events;
        },
        async close() {},
      };
    },
  };
}
