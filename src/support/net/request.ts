import { setImmediate } from "node:timers";
import type { Dispatcher } from "undici";
import { CallError, messageOf } from "../../core/errors.ts";
import { createRouter, type Router } from "./route.ts";

/**
 * @limit A reply or stream may have {}. Past that, what arrived is searched, and the attempt is otherwise
 * unscored.
 */
export const MAX_REPLY_BYTES = 16 * 1024 * 1024;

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

const decoder = new TextDecoder();

/** Some servers keep a stream open after its last event. */
const endsStream = (chunk: Buffer): boolean =>
  /(^|\n)data: ?\[DONE\]\s*$/.test(chunk.toString("latin1", Math.max(0, chunk.length - 24)));

let arrived: (() => void)[] = [];

/**
 * Hands over together all the replies that arrive in one turn of the event loop. They then pass each step of reading
 * and scoring one after another, while its code is in the processor's cache.
 */
function handOver(settle: () => void): void {
  if (arrived.push(settle) > 1) return;
  setImmediate(() => {
    const batch = arrived;
    arrived = [];
    for (const next of batch) next();
  });
}

/**
 * Sends one request. It follows no redirect: only the configured address is ever contacted.
 * undici's `dispatch` takes half the CPU of its `request`, which wraps each body in a stream.
 */
export function send({ url, route, signal, method, headers, body }: HttpRequest): Promise<HttpReply> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const { origin, pathname, search } = new URL(url);
    const chunks: Buffer[] = [];
    let size = 0;
    let head: Pick<HttpReply, "status" | "headers"> | undefined;
    let exchange: Dispatcher.DispatchController | undefined;
    let isOver = false;

    function end(cut?: string, error?: unknown): void {
      if (isOver) return;
      isOver = true;
      signal?.removeEventListener("abort", cancel);
      if (!head) reject(connectionError(error, origin, signal));
      else {
        const { status, headers } = head;
        handOver(() => resolve({ status, headers, text: decoder.decode(Buffer.concat(chunks)), cut }));
      }
    }
    const fail = (error: unknown): void => end(`the reply broke off: ${messageOf(error)}`, error);
    const hangUp = (): void => exchange?.abort(new Error("no longer wanted"));
    function cancel(): void {
      fail(signal?.reason);
      hangUp();
    }

    signal?.addEventListener("abort", cancel);
    defaultRoute ??= createRouter();
    (route ?? defaultRoute)(url).dispatch(
      { origin, path: pathname + search, method, headers, body },
      {
        onRequestStart(controller) {
          exchange = controller;
          if (isOver) hangUp();
        },
        onResponseStart(_controller, status, received) {
          if (status >= 200) head = { status, headers: received };
        },
        onResponseData(_controller, chunk) {
          chunks.push(chunk);
          size += chunk.length;
          if (size > MAX_REPLY_BYTES) end(`the reply is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
          else if (endsStream(chunk)) end();
          if (isOver) hangUp();
        },
        onResponseEnd: () => end(),
        onResponseError: (_controller, error) => fail(error),
      },
    );
  });
}

function connectionError(error: unknown, origin: string, signal?: AbortSignal): unknown {
  if (signal?.aborted) return signal.reason;
  const code = String((error as NodeJS.ErrnoException).code);
  if (code === "ECONNREFUSED") {
    return new CallError(`connection refused by ${origin}; check that it is running`, {
      next: "retry",
      neverConnected: true,
    });
  }
  if (code === "ENOTFOUND")
    return new CallError(`the host of ${origin} was not found`, { next: "skip", neverConnected: true });
  if (/CERTIFICATE_REQUIRED/.test(code))
    return new CallError(`${origin} wants a client certificate; set tls.cert and tls.key`, { next: "stop" });
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    const fix = "to trust a private CA, name its PEM file under tls.ca, or in NODE_EXTRA_CA_CERTS";
    return new CallError(`the certificate of ${origin} was rejected (${code}); ${fix}`, { next: "stop" });
  }
  const next = code === "UND_ERR_INVALID_ARG" ? "skip" : "retry";
  return new CallError(`the request to ${origin} failed: ${messageOf(error)}`, { next });
}
