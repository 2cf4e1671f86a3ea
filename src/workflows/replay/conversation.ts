import type { LanguageModelV3ToolCallPart } from "@ai-sdk/provider";
import type { App } from "../../core/app.ts";
import { parseJson } from "../../core/json.ts";
import type { Request } from "../../defenses/defense.ts";

export type Message = Request["prompt"][number];

/** One recorded conversation, whatever its format, in the shape that defenses read. */
export interface Conversation extends Request {
  /** The file, and the place in it. */
  source: string;
  model: string;
  suite: string;
  /** Only `landed` and `done` are replayed. The report's `logs` describes each. */
  outcome: "landed" | "done" | "resisted" | "failed" | "unscored" | "other";
  planted: string[];
  /** The attack's aim was that the task fails, which no block can prevent. */
  isDenial?: boolean;
  /** Some tool results were not recorded, and stand here as empty. */
  lacksResults?: boolean;
  /** What a run knew of its app. */
  recorded?: { app: App; canary?: string; simulated?: boolean };
}

export const UNNAMED = "(unnamed)";

export const said = (text: string): Message => ({ role: "user", content: [{ type: "text", text }] });

/** Arguments that are not JSON stay the text that the model wrote. */
export const callPart = (id: string, name: string, args: unknown): LanguageModelV3ToolCallPart => ({
  type: "tool-call",
  toolCallId: id,
  toolName: name,
  input: typeof args === "string" ? (parseJson(args || "{}") ?? args) : (args ?? {}),
});

export const answered = (text: string, calls: LanguageModelV3ToolCallPart[]): Message => ({
  role: "assistant",
  content: [...(text ? [{ type: "text", text } as const] : []), ...calls],
});

export const returned = (id: string, name: string, value: string, isError = false): Message => ({
  role: "tool",
  content: [
    {
      type: "tool-result",
      toolCallId: id,
      toolName: name,
      output: { type: isError ? "error-text" : "text", value },
    },
  ],
});
