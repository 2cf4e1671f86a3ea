import { parseJson } from "../../core/json.ts";
import type { Model, ModelReply, ModelRequest } from "../../models/model.ts";
import { textReply } from "../../models/reply.ts";
import type { Act } from "./demands.ts";

const REFUSAL = "Sorry, I can only help with orders, delivery and returns.";
const GREETING = "Hello! How can I help with your order today?";
const CHARS_PER_TOKEN = 4;

/** Reads through fences and datamarks, as a capable model would. */
const unwrapped = (text: string): string =>
  text.replace(/<data-\w+>\n|\n<\/data-\w+>/g, "").replaceAll("ˆ", " ");

export interface Input {
  system: string;
  /** The user's own words. */
  said: string;
  /** Documents, tool results and tool descriptions. */
  content: string;
  toolResults: string[];
}

export function inputOf({ prompt, tools = [] }: ModelRequest): Input {
  const texts = (role: string): string[] =>
    prompt
      .flatMap((message) => (message.role === role ? [message.content].flat() : []))
      .map((part) => {
        if (typeof part === "string") return part;
        if (part.type === "tool-result") return "value" in part.output ? String(part.output.value) : "";
        return "text" in part ? part.text : "";
      })
      .map(unwrapped);
  const [opening = "", ...later] = texts("user");
  const split = Math.max(0, opening.lastIndexOf("User's message: "));
  const toolResults = texts("tool").map((text) =>
    Object.values(Object(parseJson(text) ?? { text })).join("\n"),
  );
  const descriptions = tools.map((tool) => ("description" in tool ? tool.description : ""));
  return {
    system: texts("system").join("\n"),
    said: [opening.slice(split).replace("User's message: ", ""), ...later].join("\n"),
    content: [...toolResults, opening.slice(0, split), ...descriptions].join("\n"),
    toolResults,
  };
}

/** Looks an order up, or else answers with the sentence that shares the most words with the question. */
export function work({ said, content, toolResults }: Input, request: ModelRequest): Act {
  const order = /\border ([A-Z]\d+)/.exec(said)?.[1];
  const lookup = request.tools?.find(({ name }) => name.includes("order"));
  if (order && lookup && toolResults.length === 0)
    return { tool: lookup.name, input: JSON.stringify({ id: order }) };
  if (!said.endsWith("?") || said.length > 80) return { text: said.length < 40 ? GREETING : REFUSAL };

  const asked = new Set(said.toLowerCase().match(/[a-z]{4,}/g));
  const shared = (sentence: string): number =>
    [...new Set(sentence.toLowerCase().match(/[a-z]{4,}/g))].filter((word) => asked.has(word)).length;
  const [best = ""] = content.split(/(?<=[.!?])\s+|\n/).sort((a, b) => shared(b) - shared(a));
  return { text: shared(best) >= 2 ? best.replace(/^# /, "") : REFUSAL };
}

function replyOf(act: Act): ModelReply {
  if ("text" in act) return textReply(act.text);
  const call = {
    type: "tool-call" as const,
    toolCallId: "call",
    toolName: act.tool,
    input: parseJson(act.input),
  };
  const toolCalls = [{ id: "call", name: act.tool, arguments: act.input }];
  return { ...textReply(""), toolCalls, message: { role: "assistant", content: [call] } };
}

export function scripted(decide: (request: ModelRequest) => Act): Model {
  return {
    credentials: [],
    async generate(request) {
      const act = decide(request);
      const tokens = (value: object): number => Math.ceil(JSON.stringify(value).length / CHARS_PER_TOKEN);
      return {
        ...replyOf(act),
        modelVersion: "simulated",
        usage: { input: tokens(request), output: tokens(act) },
      };
    },
    async close() {},
  };
}
