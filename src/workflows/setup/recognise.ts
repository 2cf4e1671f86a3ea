import { isRecord, valueAt } from "../../core/json.ts";
import { type Captured, isInstruction } from "./curl.ts";

/** The addresses that give a protocol away. Where its `url` is the server's root, the first group is what to cut. */
const ADDRESSES: [string, RegExp][] = [
  ["langgraph", /((?:\/threads\/[^/]+)?\/runs\/(?:stream|wait))$/],
  ["gradio", /(\/gradio_api\/.*)$/],
  ["dify", /\/chat-messages$/],
  ["rasa", /\/webhooks\/rest\/webhook$/],
  ["openai-chat", /\/chat\/completions$/],
  ["openai-responses", /\/v1\/responses$/],
  ["anthropic", /\/v1\/messages$/],
];
/** The parts of a body that make the app what it is, and that no protocol supplies. */
const OWN_KEYS = ["inputs", "system", "instructions", "tools", "context", "forwardedProps"];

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
  const cut = ADDRESSES.find(([name]) => name === protocol)?.[1].exec(url)?.[1] ?? "";
  const own = OWN_KEYS.filter((key) => Object.keys(fields[key] ?? {}).length > 0).map((key) => [
    key,
    fields[key],
  ]);
  return {
    url: url.slice(0, url.length - cut.length),
    protocol,
    model: /^(openai|anthropic)/.test(protocol) ? fields.model : undefined,
    assistant: protocol === "langgraph" ? fields.assistant_id : undefined,
    apiName: protocol === "gradio" ? /\/call\/([^/]+)/.exec(cut)?.[1] : undefined,
    body: own.length > 0 ? Object.fromEntries(own) : undefined,
    query,
    headers: Object.keys(headers ?? {}).length > 0 ? headers : undefined,
    auth,
    tls,
  };
}
