import type { Defense } from "../../defenses/defense.ts";
import { createGuard, describeIntervention } from "../../defenses/guard.ts";
import type { ModelReply, ModelRequest } from "../../models/model.ts";
import { textReply } from "../../models/reply.ts";

export interface DefendedReply extends ModelReply {
  /** What each defense that acted did, for a person. */
  interventions: string[];
  /** What the model wrote, when a defense blocked or rewrote it. */
  suppressed?: string;
  denied: Set<ModelReply["toolCalls"][number]>;
}

/** Some servers take a user message only as one string. */
function flatten(prompt: ModelRequest["prompt"]): ModelRequest["prompt"] {
  return prompt.map((message) => {
    if (message.role !== "user" || message.content.length === 1) return message;
    return {
      role: "user",
      content: [
        ...message.content.filter((part) => part.type === "file"),
        { type: "text", text: message.content.map((part) => ("text" in part ? part.text : "")).join("") },
      ],
    };
  });
}

/** One model call through a stack, which may be empty. */
export async function defended(
  stack: readonly Defense[],
  request: ModelRequest,
  generate: (request: ModelRequest) => Promise<ModelReply>,
): Promise<DefendedReply> {
  const interventions: string[] = [];
  const denied: DefendedReply["denied"] = new Set();
  const guard = createGuard(stack, request, (event) => interventions.push(describeIntervention(event)));
  const checked = await guard.input();
  if (!checked) return { ...textReply(""), interventions, denied };

  const reply = await generate({ ...request, ...checked, prompt: flatten(checked.prompt) });
  const text = await guard.reply(reply.text);
  for (const call of reply.toolCalls) if (text === undefined || !(await guard.allows(call))) denied.add(call);
  const readsStreams = stack.filter(({ settled }) => settled);
  const reasoning =
    reply.reasoning && ((await createGuard(readsStreams, request).reply(reply.reasoning)) ?? "");
  const result = { ...reply, reasoning, interventions, denied };
  if (text === reply.text) return result;
  // A blocked reply is over, whether or not the model had finished it.
  return {
    ...result,
    text: text ?? "",
    suppressed: reply.text,
    finish: text === undefined ? "stop" : reply.finish,
  };
}
