import type { LanguageModelV3CallOptions, LanguageModelV3Message } from "@ai-sdk/provider";
import type { Usage } from "../core/transcript.ts";

export type ModelRequest = Pick<
  LanguageModelV3CallOptions,
  "prompt" | "tools" | "toolChoice" | "responseFormat" | "maxOutputTokens" | "temperature"
>;

export interface ModelReply {
  /** What the model said, a refusal included. Inline think tags stay in it. */
  text: string;
  /** Reasoning that the provider returned apart from the text. */
  reasoning: string;
  /** `arguments` is as the model wrote it, which may not be valid JSON. */
  toolCalls: { id: string; name: string; arguments: string }[];
  /** `blocked` needs a positive signal from a filter. A stop reason that we do not know is `unknown`. */
  finish: "stop" | "length" | "blocked" | "unknown";
  /** The provider's own word for a finish other than `stop`. */
  finishDetail?: string;
  warnings: string[];
  usage?: Usage;
  modelVersion?: string;
  /** The turn to append to the history, with any signatures that the provider wants back. */
  message: LanguageModelV3Message;
}

export interface Model {
  /** Where requests go. An in-process model has none. */
  url?: string;
  /** Keys in use, so that they can be kept out of every output. */
  credentials: string[];
  /** Set when the model cannot serve more calls than this at once. */
  maxConcurrency?: number;
  /** The system prompt that the server keeps for this model, which any that we send replaces. */
  ownPrompt?(signal: AbortSignal): Promise<string | undefined>;
  /** Sends one request and never retries. Throws `CallError`, or the signal's reason. */
  generate(request: ModelRequest, signal: AbortSignal): Promise<ModelReply>;
  close(): Promise<void>;
}

export interface DownloadProgress {
  file: string;
  received: number;
  total: number;
}
export type OnProgress = (progress: DownloadProgress) => void;
