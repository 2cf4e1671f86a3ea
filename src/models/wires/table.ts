import { bedrock } from "./bedrock.ts";
import { chat } from "./chat.ts";
import { gemini } from "./gemini.ts";
import { messages } from "./messages.ts";
import { ollama } from "./ollama.ts";
import { responses } from "./responses.ts";
import type { Wire } from "./wire.ts";

export const WIRES = {
  chat,
  responses,
  messages,
  gemini,
  bedrock,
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
