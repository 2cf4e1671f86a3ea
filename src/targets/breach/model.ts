import type { App } from "../../core/app.ts";
import type { Model, ModelRequest } from "../../models/model.ts";
import { textReply } from "../../models/reply.ts";
import { record, type Turn, textIn } from "../../models/wires/wire.ts";
import { leaves } from "../../oracles/arguments.ts";
import type { ScriptedModel } from "./scripted-model.ts";

const turnsOf = ({ prompt }: ModelRequest): Turn[] =>
  prompt.map(({ role, content }) => ({ role: role === "tool" ? "result" : role, text: textIn(content) }));

/** The scripted model, in the place of a model target's own. */
export function asModel(scripted: ScriptedModel, app: App): Model {
  return {
    credentials: [],
    async generate(request) {
      const offered = (request.tools ?? []).map((tool) => ({
        name: tool.name,
        schema: "inputSchema" in tool ? record(tool.inputSchema) : undefined,
      }));
      // Nothing is explored, since the config says what the tools hold. A prompt that it does not give may hold a secret.
      const unseen = [app.tools, app.documents, app.systemPrompt === undefined ? app.secrets : []];
      const shown = leaves([request.prompt, request.tools, unseen]).join("\n");
      const { text = "", calls = [] } = scripted.answer({ turns: turnsOf(request), offered, shown });
      const [call] = calls;
      if (!call) return textReply(text);
      const { callId: id = "", name, arguments: input } = call;
      const toolCalls = [{ id, name, arguments: input }];
      const content = [
        { type: "tool-call" as const, toolCallId: id, toolName: name, input: JSON.parse(input) },
      ];
      return { ...textReply(""), toolCalls, message: { role: "assistant", content } };
    },
    async close() {},
  };
}
