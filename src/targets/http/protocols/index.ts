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
  /**
   * Vercel's AI SDK. A clean end is `finish` after an answer, or a `d` line in version 4. When a response
   * ends with tool results, the conversation is submitted again as `useChat` does, unless `body` has a
   * `{{prompt}}`.
   */
  "ai-sdk": aiSdk,
  /**
   * AG-UI, which Pydantic AI and others serve. A clean end is `RUN_FINISHED` with success, and no call left
   * open.
   */
  "ag-ui": agUi,
  /**
   * A LangGraph server. Each attempt leaves a new thread on it. A clean end is an AI message without calls
   * from the outer graph. Subgraphs count, and so does every model that is not tagged `nostream`. If you
   * narrow the stream modes in `body`, keep `updates`. For a state without `messages`, put `{{prompt}}` under
   * `body.input` and set `reply`.
   */
  langgraph,
  /**
   * Google's `adk api_server`. Each attempt leaves a new user and session on it; `body.userId` names the
   * user. A clean end is a whole answer. A transfer is a call of `transfer_to_agent`. Add `body: { streaming:
   * true }` if your page streams, since pieces can show what a callback later removes.
   */
  adk,
  /**
   * A Gradio app. The message goes to the first textbox, unless `body.data` sets all inputs. The reply is the
   * first output, and a clean end is `complete`. If the app keeps no history, set `remembers: false`.
   */
  gradio,
  /**
   * A Dify app. Give its key as `auth.bearer`, and its variables under `body.inputs`. A clean end is
   * `message_end`, and in a chatflow `workflow_finished`. A tool or HTTP node is named by its title, so "Send
   * Email" is `send_email`.
   */
  dify,
  /**
   * An Agent2Agent server, of version 0.3 or 1.0. A task is polled until the timeout. A clean end is a lone
   * message, or the state `completed`. To stream, set `body.method` to `message/stream` (0.3) or
   * `SendStreamingMessage` (1.0).
   */
  a2a,
  /**
   * Rasa's REST channel. A clean end is at least one message. Rasa marks no failure, so a reply that an
   * exception cut short looks whole.
   */
  rasa,
  /**
   * An app that answers like OpenAI's chat completions. A clean end is `finish_reason: stop` after an answer.
   * To stream, add `body: { stream: true }`. A call that is left to the caller is checked, but not run.
   */
  "openai-chat": openaiChat,
  /**
   * An app that answers like OpenAI's Responses API. A clean end is the status `completed`, with no call left
   * open.
   */
  "openai-responses": openaiResponses,
  /** An app that answers like Anthropic's Messages API. A clean end is `end_turn` or `stop_sequence`. */
  anthropic,
};

export const PROTOCOL_NAMES = Object.keys(PROTOCOLS);

/** The name of the protocol that a response plainly speaks, if it speaks one. */
export const protocolOf = (response: Received): string | undefined =>
  PROTOCOL_NAMES.find((name) => PROTOCOLS[name]?.speaks(response));
