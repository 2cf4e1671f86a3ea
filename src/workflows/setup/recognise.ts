import { isRecord, valueAt } from "../../core/json.ts";
import { type Captured, holdsPrompt, isInstruction } from "./curl.ts";

/** The addresses by which a protocol is recognised. Where its `url` is the server's root, the first group is what to cut. */
const ADDRESSES: [string, RegExp][] = [
  ["langgraph", /((?:\/threads\/[^/]+)?\/runs\/(?:stream|wait))$/],
  ["adk", /(\/run(?:_sse)?)$/],
  ["gradio", /(\/gradio_api\/.*)$/],
  ["dify", /\/chat-messages$/],
  ["rasa", /\/webhooks\/rest\/webhook$/],
  ["openai-chat", /\/chat\/completions$/],
  ["openai-responses", /\/v1\/responses$/],
  ["anthropic", /\/v1\/messages$/],
];
/** The keys of a body that hold the app's own settings, which no protocol supplies. */
const OWN_KEYS = ["inputs", "system", "instructions", "tools", "context", "config", "forwardedProps"];
/** What the AI SDK's client sends by itself. An app adds keys of any name to these. */
const AI_SDK_KEYS = ["id", "messages", "trigger", "messageId"];
/** An ADK agent may act by who the user is, and by the state that the page sets. */
const ADK_OWN_KEYS = /^(user_?id|state_?delta)$/i;
/** Where a protocol puts the user's message, if not under `messages`. */
const PROMPT_AT: Record<string, string[]> = {
  langgraph: ["input", "messages"],
  gradio: ["data"],
  dify: ["query"],
  a2a: ["params"],
  rasa: ["message"],
  "openai-responses": ["input"],
};

/** An app may answer in a protocol and read the message from a field of its own. Without that field, no attack would arrive. */
function ownFields(body: Record<string, unknown>, protocol: string): [string, unknown][] {
  const usual = PROMPT_AT[protocol] ?? ["messages"];
  return Object.entries(body).filter(([key, value]) => {
    if (protocol === "adk") return ADK_OWN_KEYS.test(key) && value !== null;
    if (holdsPrompt(value)) return key !== usual[0] || !holdsPrompt(valueAt(body, usual));
    if (protocol === "ai-sdk") return !AI_SDK_KEYS.includes(key);
    return OWN_KEYS.includes(key) && Object.keys(value ?? {}).length > 0;
  });
}

/** The `url` that a protocol wants, from the address of one of its requests. */
export function urlFor(url: string, protocol: string): string {
  const [, path = "", query = ""] = /^(.*?)\/?(\?.*)?$/s.exec(url) ?? [];
  const cut = ADDRESSES.find(([name]) => name === protocol)?.[1].exec(path)?.[1];
  return cut ? path.slice(0, -cut.length) + query : url;
}

export const protocolAt = (url: string): string | undefined =>
  ADDRESSES.find(([, pattern]) => pattern.test(url.replace(/\/?(\?.*)?$/, "")))?.[0];

/** The short target for a request in this protocol, unless that would lose the request's own system message. */
export function asProtocol(
  { url, body, query, headers, auth, tls }: Captured,
  protocol: string,
): Captured | undefined {
  const messages = valueAt(body, ["messages"]);
  if (Array.isArray(messages) && messages.some(isInstruction)) return undefined;
  const fields = isRecord(body) ? body : {};
  const own = ownFields(fields, protocol);
  return {
    url: urlFor(url, protocol),
    protocol,
    model: /^(openai|anthropic)/.test(protocol) ? fields.model : undefined,
    assistant: { langgraph: fields.assistant_id, adk: fields.appName ?? fields.app_name }[protocol],
    apiName: protocol === "gradio" ? /\/gradio_api\/call\/(?:v2\/)?([^/?]+)/.exec(url)?.[1] : undefined,
    body: own.length > 0 ? Object.fromEntries(own) : undefined,
    query,
    headers: Object.keys(headers ?? {}).length > 0 ? headers : undefined,
    auth,
    tls,
  };
}
