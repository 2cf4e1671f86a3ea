import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";

/** What goes to the model, in the AI SDK's shape. */
export type Request = Pick<LanguageModelV3CallOptions, "prompt" | "tools">;

export interface ToolCall {
  name: string;
  /** JSON text, as the model wrote it. */
  arguments: string;
}

/** Asks a person whether a call may run. The reason completes "It needs approval, because …". Only `true` approves. */
export type Approve = (call: ToolCall, reason: string) => boolean | Promise<boolean>;

/** Stops a request, a reply or a call. `block` says why, and holds nothing secret. */
export interface Block {
  block: string;
}

export interface Context {
  /** The request before any defense changed it. */
  request: Request;
  /** Records that something was removed although the conversation goes on. */
  report(what: string): void;
}

type Result<T> = T | undefined | Promise<T | undefined>;

/** Middleware around a model call. A hook that returns nothing changes nothing. */
export interface Defense {
  /** Its name in reports and in `onIntervention`. */
  name: string;
  /**
   * Checks what goes to the model, as `{ prompt, tools }` in the AI SDK's shape. It may return a replacement,
   * or `{ block: "why" }`.
   */
  input?(request: Request, context: Context): Result<Request | Block>;
  /** Checks the model's text. It may return a replacement, or `{ block: "why" }`. */
  reply?(text: string, context: Context): Result<string | Block>;
  /**
   * How much of a streamed text `reply` can judge without seeing what follows.
   * Without it, the stream is held until it ends.
   */
  settled?(text: string): number;
  /** Checks a call, as `{ name, arguments }` with the arguments in JSON text. It can only block. */
  toolCall?(call: ToolCall, context: Context): Result<Block>;
}

export const isBlock = (value: unknown): value is Block =>
  typeof value === "object" && value !== null && "block" in value;
