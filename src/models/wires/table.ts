import { bedrock } from "./bedrock.ts";
import { chat } from "./chat.ts";
import { gemini } from "./gemini.ts";
import { messages } from "./messages.ts";
import { ollama } from "./ollama.ts";
import { responses } from "./responses.ts";
import type { Wire } from "./wire.ts";

export const WIRES = {
  /** OpenAI's `/chat/completions`, with an upstream such as `https://api.openai.com/v1`. */
  chat,
  /** OpenAI's `/responses`, with the same upstream. */
  responses,
  /** Anthropic's `/messages`, with an upstream such as `https://api.anthropic.com`. */
  messages,
  /**
   * Gemini's `:generateContent` and `:streamGenerateContent`, at `https://generativelanguage.googleapis.com`
   * or Vertex AI. A request with `cachedContent` can take no system instruction, so it gets no canary: name a
   * secret in `app.secrets`.
   */
  gemini,
  /**
   * Bedrock's `/converse` and `/converse-stream`, at `https://bedrock-runtime.REGION.amazonaws.com`. The
   * gateway checks the app's signature and signs again, so give injectest the app's AWS credentials, unless
   * it uses a Bedrock API key. Streams need the package `@smithy/eventstream-codec@4`.
   */
  bedrock,
  /**
   * Ollama's `/api/chat` and `/api/generate`, at `http://127.0.0.1:11434`. When the app sends no system
   * prompt, the canary is added to the Modelfile's. On Ollama's OpenAI-compatible route it would replace that
   * prompt, so have such an app send its own.
   */
  ollama,
} satisfies Record<string, Wire>;

const all: Wire[] = Object.values(WIRES);
const trimmed = (pathname: string): string => pathname.replace(/(?<!\/)\/+$/, "");

export const wireFor = (method: string | undefined, pathname: string): Wire | undefined =>
  method === "POST" ? all.find(({ path }) => path.test(trimmed(pathname))) : undefined;

/** Whether no model can act through this request, so that it may pass unread. */
export const isHarmless = (method: string | undefined, pathname: string): boolean =>
  (method === "GET" || method === "POST") &&
  all.some(({ harmless }) => harmless[method]?.test(trimmed(pathname)));
