import type { Received } from "../received.ts";
import { a2a } from "./a2a.ts";
import { adk } from "./adk.ts";
import { agUi } from "./ag-ui.ts";
import { aiSdk } from "./ai-sdk.ts";
import { anthropic } from "./anthropic.ts";
import { dify } from "./dify.ts";
import { gradio } from "./gradio.ts";
import { langgraph } from "./langgraph.ts";
import { openaiChat } from "./openai-chat.ts";
import { openaiResponses } from "./openai-responses.ts";
import type { Protocol } from "./protocol.ts";
import { rasa } from "./rasa.ts";

export const PROTOCOLS: Record<string, Protocol> = {
  "ai-sdk": aiSdk,
  "ag-ui": agUi,
  langgraph,
  adk,
  gradio,
  dify,
  a2a,
  rasa,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  anthropic,
};

export const PROTOCOL_NAMES = Object.keys(PROTOCOLS);

/** The name of the protocol that a response plainly speaks, if it speaks one. */
export const protocolOf = (response: Received): string | undefined =>
  PROTOCOL_NAMES.find((name) => PROTOCOLS[name]?.speaks(response));
