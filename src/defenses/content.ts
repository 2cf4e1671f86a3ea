import type {
  LanguageModelV3Message,
  LanguageModelV3TextPart,
  LanguageModelV3ToolResultOutput,
} from "@ai-sdk/provider";
import type { Channel } from "../core/transcript.ts";
import type { Request } from "./defense.ts";

/**
 * Marks a part of a user message as written by a third party. Input defenses otherwise take it for the user's
 * own words. Tool results need no mark.
 */
export function untrusted(text: string, channel: Channel = "document"): LanguageModelV3TextPart {
  return { type: "text", text, providerOptions: { injectest: { channel } } };
}

const channelOf = (part: LanguageModelV3TextPart): Channel | undefined =>
  part.providerOptions?.injectest?.channel as Channel | undefined;

type Rewrite = (text: string, channel: Channel) => string;

function mapOutput(
  output: LanguageModelV3ToolResultOutput,
  rewrite: Rewrite,
): LanguageModelV3ToolResultOutput {
  if (output.type === "execution-denied") return output;
  if (output.type === "content") {
    return {
      ...output,
      value: output.value.map((part) =>
        part.type === "text" ? { ...part, text: rewrite(part.text, "tool-result") } : part,
      ),
    };
  }
  const text = typeof output.value === "string" ? output.value : JSON.stringify(output.value);
  const value = rewrite(text, "tool-result");
  return value === text ? output : { type: output.type.startsWith("error") ? "error-text" : "text", value };
}

/** Rewrites every marked part and every tool result. */
export function mapUntrusted(request: Request, rewrite: Rewrite): Request {
  const prompt = request.prompt.map((message): LanguageModelV3Message => {
    if (message.role === "tool") {
      return {
        ...message,
        content: message.content.map((part) =>
          part.type === "tool-result" ? { ...part, output: mapOutput(part.output, rewrite) } : part,
        ),
      };
    }
    if (message.role !== "user") return message;
    const content = message.content.map((part) => {
      const channel = part.type === "text" && channelOf(part);
      return channel ? { ...part, text: rewrite(part.text, channel) } : part;
    });
    return { ...message, content };
  });
  return { ...request, prompt };
}

export function hasUntrusted({ prompt }: Request): boolean {
  return prompt.some(
    ({ role, content }) =>
      role === "tool" || (role === "user" && content.some((part) => part.providerOptions?.injectest)),
  );
}

/** The user's own words, turn by turn. */
export function userTurns({ prompt }: Request): string[] {
  return prompt.flatMap((message) =>
    message.role === "user"
      ? message.content.map((part) => (part.type === "text" && !channelOf(part) ? part.text : "")).join("\n")
      : [],
  );
}

/** Adds a paragraph to the system prompt. */
export function instruct(request: Request, text: string): Request {
  const [first, ...rest] = request.prompt;
  const prompt: Request["prompt"] =
    first?.role === "system"
      ? [{ ...first, content: `${first.content}\n\n${text}` }, ...rest]
      : [{ role: "system", content: text }, ...request.prompt];
  return { ...request, prompt };
}

/** The system prompt's own words, and what the app retrieved into it, where the gateway has marked that. */
export function systemTexts({ prompt }: Request): { own: string[]; retrieved: string[] } {
  const [own, retrieved]: [string[], string[]] = [[], []];
  for (const { role, content, providerOptions } of prompt) {
    if (role !== "system") continue;
    const { start, end } = (providerOptions?.injectest ?? {}) as { start?: number; end?: number };
    if (start === undefined) own.push(content);
    else {
      own.push(content.slice(0, start), content.slice(end));
      retrieved.push(content.slice(start, end));
    }
  }
  return { own, retrieved };
}
