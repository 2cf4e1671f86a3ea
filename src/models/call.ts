import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { CallError, messageOf } from "../core/errors.ts";
import { shorten } from "../core/words.ts";
import { send } from "../support/net/request.ts";
import { filterCode, statusError } from "../support/net/status.ts";
import type { Model } from "./model.ts";
import { textReply, toReply } from "./reply.ts";

/** Thrown when a provider answers that its content filter blocked the request. */
class Filtered extends Error {}

/** The `fetch` that providers get. It is cheaper than the built-in one, and classifies failures our way. */
export const providerFetch: typeof fetch = async (url, init = {}) => {
  const reply = await send({
    url: String(url),
    method: init.method ?? "POST",
    headers: Object.fromEntries(new Headers(init.headers)),
    body: init.body as string | undefined,
    signal: init.signal ?? undefined,
  });
  const { status, text: body, cut } = reply;
  const filter = filterCode(reply);
  if (filter) throw new Filtered(filter);
  if (status >= 300) throw statusError(reply);
  const unusable = (message: string): CallError => new CallError(message, { next: "skip", status, body });
  if (cut) throw unusable(cut);
  if (!/^\s*\{/.test(body)) {
    const kind = /^\s*</.test(body) ? "an HTML page" : body.trim() ? "not JSON" : "empty";
    throw unusable(`HTTP ${status}, but the body is ${kind}; check the base URL`);
  }
  return new Response(body, { headers: { "content-type": "application/json" } });
};

export function generator(
  model: Pick<LanguageModelV3, "doGenerate">,
  providerOptions?: SharedV3ProviderOptions,
): Model["generate"] {
  return async (request, abortSignal) => {
    try {
      return toReply(await model.doGenerate({ ...request, providerOptions, abortSignal }));
    } catch (error) {
      if (error instanceof Filtered)
        return { ...textReply(""), finish: "blocked", finishDetail: error.message };
      if (error instanceof CallError) throw error;
      abortSignal.throwIfAborted();
      // An SDK error holds the request too, and so the system prompt. Only the response is kept.
      const { responseBody: body } = error as { responseBody?: string };
      const problem = shorten(messageOf(error).split("\n")[0] ?? "", 200);
      throw new CallError(`the reply is not in the provider's format (${problem})`, { next: "skip", body });
    }
  };
}
