import { on, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { WebSocket } from "undici";
import type { Signal } from "../../core/connection.ts";
import { CallError, messageOf } from "../../core/errors.ts";
import { parseJson, valueAt } from "../../core/json.ts";
import { type HttpRequest, MAX_REPLY_BYTES } from "../../support/net/request.ts";
import { isOurs } from "./blocks.ts";
import type { Client } from "./client.ts";
import { DONE_WORD } from "./frames.ts";
import { shows } from "./signal.ts";

function isLast(frame: string, done: Signal | undefined): boolean {
  if (done) return shows(done, { body: frame });
  const body = parseJson(frame);
  return (
    DONE_WORD.test(frame.trim()) ||
    valueAt(body, ["done"]) === true ||
    ["type", "event"].some((key) => DONE_WORD.test(String(valueAt(body, [key]))))
  );
}

/** One WebSocket, which lasts for one attempt. */
export class Socket {
  #socket?: WebSocket;
  readonly #greetingMs: number;

  constructor(greetingSeconds = 0.1) {
    this.#greetingMs = greetingSeconds * 1000;
  }

  async #connect(request: HttpRequest, client: Client, signal: AbortSignal): Promise<WebSocket> {
    const { WebSocket } = await import("undici");
    if (this.#socket?.readyState === WebSocket.OPEN) return this.#socket;
    const { "content-type": _type, ...headers } = await client.headers(request, signal);
    const socket = new WebSocket(request.url, { headers, dispatcher: client.route(request.url) });
    socket.binaryType = "arraybuffer";
    this.#socket = socket;
    const [event] = await Promise.race([
      once(socket, "open", { signal }),
      once(socket, "close", { signal }),
    ]).catch(() => {
      throw signal.reason;
    });
    if (event.type === "open") {
      // A greeting that the server sends on its own must not pass for the first answer.
      await sleep(this.#greetingMs);
      return socket;
    }
    throw new CallError(
      `no WebSocket could be opened to ${new URL(request.url).origin}; check the URL, the login and tls`,
      { next: "retry" },
    );
  }

  /** Sends one message, and gathers the frames of its reply. `cut` says why they may be incomplete. */
  async exchange(
    request: HttpRequest,
    client: Client,
    done: Signal | undefined,
    signal: AbortSignal,
  ): Promise<{ frames: string[]; cut?: string }> {
    const socket = await this.#connect(request, client, signal);
    const frames: string[] = [];
    const closed = new AbortController();
    let closeCode: number | undefined;
    const onClose = ({ code }: { code: number }): void => {
      closeCode = code;
      closed.abort();
    };
    socket.addEventListener("close", onClose);
    let size = 0;
    try {
      const messages = on(socket, "message", { signal: AbortSignal.any([signal, closed.signal]) });
      socket.send(request.body ?? "");
      for await (const [{ data }] of messages) {
        const frame = typeof data === "string" ? data : new TextDecoder().decode(data);
        // Some servers first echo our own frame, which is no part of the reply.
        if (frames.length === 0 && frame === request.body) continue;
        const ends = isLast(frame, done) && !isOurs(parseJson(frame));
        frames.push(!done && DONE_WORD.test(frame.trim()) ? "[DONE]" : frame);
        if (ends) return { frames };
        size += frame.length;
        if (size > MAX_REPLY_BYTES) return { frames, cut: "the reply is over the size limit" };
      }
    } catch (error) {
      if (!signal.aborted && !closed.signal.aborted) throw error;
    } finally {
      socket.removeEventListener("close", onClose);
    }
    // 1005 is a close with no code.
    if (closeCode === 1000 || closeCode === 1005) return { frames };
    return {
      frames,
      cut: signal.aborted
        ? `${messageOf(signal.reason)}, or name the last frame under done`
        : `the socket closed with code ${closeCode}`,
    };
  }

  close(): void {
    this.#socket?.close();
  }
}
