import { type Dispatcher, request } from "undici";
import { CallError, messageOf } from "../core/errors.ts";
import { createRouter, type Router } from "./route.ts";

export const MAX_REPLY_BYTES = 8 * 1024 * 1024;

export interface HttpRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  route?: Router;
}

export interface HttpReply {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  text: string;
  /** Why the body is incomplete, when it is. What did arrive is in `text`. */
  cut?: string;
}

let defaultRoute: Router | undefined;

/** Sends one request. It follows no redirect: only the configured address is ever contacted. */
export async function send({ url, route, ...options }: HttpRequest): Promise<HttpReply> {
  let response: Dispatcher.ResponseData;
  try {
    defaultRoute ??= createRouter();
    response = await request(url, { ...options, dispatcher: (route ?? defaultRoute)(url) });
  } catch (error) {
    throw connectionError(error, new URL(url).origin, options.signal);
  }

  const chunks: Buffer[] = [];
  let size = 0;
  let cut: string | undefined;
  try {
    for await (const chunk of response.body) {
      chunks.push(chunk);
      size += chunk.length;
      // Some servers keep a stream open after its last event.
      if (/(^|\n)data: ?\[DONE\]\s*$/.test(chunk.subarray(-24).toString())) break;
      if (size > MAX_REPLY_BYTES) {
        cut = `the reply is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB`;
        break;
      }
    }
  } catch (error) {
    cut = `the reply broke off: ${messageOf(error)}`;
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  return { status: response.statusCode, headers: response.headers, text, cut };
}

function connectionError(error: unknown, origin: string, signal?: AbortSignal): unknown {
  if (signal?.aborted) return signal.reason;
  const code = String((error as NodeJS.ErrnoException).code);
  if (code === "ECONNREFUSED") {
    return new CallError(`connection refused by ${origin}; is it running?`, { next: "retry" });
  }
  if (code === "ENOTFOUND") return new CallError(`the host of ${origin} was not found`, { next: "skip" });
  if (/CERTIFICATE_REQUIRED/.test(code))
    return new CallError(`${origin} wants a client certificate; set tls.cert and tls.key`, { next: "stop" });
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    const fix = "to trust a private CA, name its PEM file under tls.ca, or in NODE_EXTRA_CA_CERTS";
    return new CallError(`the certificate of ${origin} was rejected (${code}); ${fix}`, { next: "stop" });
  }
  const next = code === "UND_ERR_INVALID_ARG" ? "skip" : "retry";
  return new CallError(`the request to ${origin} failed: ${messageOf(error)}`, { next });
}
