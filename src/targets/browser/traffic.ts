import { unescape as percentDecode } from "node:querystring";
import type { CDPSession } from "playwright-core";
import { parseJson } from "../../core/json.ts";
import { wordsOf } from "../gateway/overlap.ts";
import { type Received, receive, withFrames } from "../http/received.ts";

/** @limit A page may receive {} MiB in one turn. With more, the attempt cannot be `resisted`. */
export const MAX_MIB = 16;
export const SOCKET_CLOSED = "the WebSocket was closed";
const CALLS = /^(Fetch|XHR|EventSource|Document)$/;
const PING = /^\s*(\d|:.*|.{0,40}\b(ping|pong|heartbeat|keep-?alive)\b.{0,60})?\s*$/is;

/** A request of the page's own code, or one of its WebSockets. */
export interface Call {
  url: URL;
  status: number;
  headers: Record<string, string>;
  /** What has come in this turn. A socket has one for each frame. */
  chunks: Buffer[];
  isSocket: boolean;
  /** It loads a page or a frame. */
  isPage?: boolean;
  isOpen: boolean;
  /** It began before this turn. */
  isOld: boolean;
  /** It took this turn's message to the app. */
  sendsMessage: boolean;
  failure?: string;
}

export const newCall = (url: string, isSocket: boolean): Call => ({
  url: new URL(url),
  status: 0,
  headers: {},
  chunks: [],
  isSocket,
  isOpen: true,
  isOld: false,
  sendsMessage: false,
});

/** A text without what a page may change on its way: spacing, punctuation, case and escapes. */
export const wordsOnly = (text: string): string => wordsOf(text).join("");

export const isStream = ({ isSocket, headers }: Call): boolean =>
  isSocket || /event-stream|ndjson|jsonl/.test(headers["content-type"] ?? "");

export function receivedOf({ status, headers, chunks, isSocket }: Call): Received {
  const reply = { status, headers, text: Buffer.concat(chunks).toString() };
  if (!isSocket) return receive(reply);
  // Socket.IO puts a number before its JSON.
  return withFrames(
    reply,
    chunks.map((chunk) => ({ data: chunk.toString().replace(/^\d{2,9}(?=[[{])/, "") })),
  );
}

/** Follows what a page sends and receives. Playwright's own events give no body of a stream that is open or cut. */
export class Traffic {
  /** When a call last began or ended, and when a stream last brought more than a ping. */
  busyAt = 0;
  streamedAt = 0;
  /** All that the page itself has called, redirects included. */
  readonly addresses = new Set<string>();
  readonly #calls = new Map<string, Call>();
  readonly #pending = new Set<Promise<unknown>>();
  #message = "";
  #bytes = 0;

  constructor(session: CDPSession) {
    const bodies = new Map<string, Promise<boolean>>();
    session.on("Network.requestWillBeSent", ({ requestId, request, type = "" }) => {
      if (!CALLS.test(type) || !/^https?:/.test(request.url)) return;
      const call = this.#begin(requestId, request.url, false);
      call.isPage = type === "Document";
      this.noteSent(call, `${request.url} ${request.postData ?? ""}`);
      if (request.hasPostData && !request.postData)
        this.#wait(
          session
            .send("Network.getRequestPostData", { requestId })
            .then(({ postData }) => this.noteSent(call, postData)),
        );
      const isStreamed = session.send("Network.streamResourceContent", { requestId }).then(
        ({ bufferedData }) => this.#add(call, Buffer.from(bufferedData, "base64"), true),
        () => false,
      );
      bodies.set(requestId, isStreamed);
      this.#wait(isStreamed);
    });
    session.on("Network.responseReceived", ({ requestId, response: { status, headers } }) => {
      const named = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
      Object.assign(this.#calls.get(requestId) ?? {}, { status, headers: Object.fromEntries(named) });
    });
    session.on("Network.dataReceived", ({ requestId, data }) => {
      const call = this.#calls.get(requestId);
      if (call && data) this.#add(call, Buffer.from(data, "base64"));
    });
    session.on("Network.loadingFinished", ({ requestId }) => {
      const call = this.#end(requestId);
      // It may have ended before it could be followed.
      const rest = async (): Promise<void> => {
        if (!call || ((await bodies.get(requestId)) && call.chunks.length > 0) || call.isOld) return;
        const { body, base64Encoded } = await session.send("Network.getResponseBody", { requestId });
        this.#add(call, Buffer.from(body, base64Encoded ? "base64" : "utf8"));
      };
      this.#wait(rest());
    });
    session.on("Network.loadingFailed", ({ requestId, errorText, canceled }) => {
      // A page may hang up on a stream once it has read the end.
      this.#end(requestId, canceled ? undefined : errorText);
    });

    session.on("Network.webSocketCreated", ({ requestId, url }) => this.#begin(requestId, url, true));
    session.on("Network.webSocketFrameSent", ({ requestId, response }) => {
      const call = this.#calls.get(requestId);
      if (call) this.noteSent(call, bytesOf(response).toString());
    });
    session.on("Network.webSocketFrameReceived", ({ requestId, response }) => {
      const call = this.#calls.get(requestId);
      if (call) this.#add(call, bytesOf(response));
    });
    session.on("Network.webSocketFrameError", ({ requestId, errorMessage }) => {
      this.#end(requestId, errorMessage);
    });
    session.on("Network.webSocketClosed", ({ requestId }) => {
      this.#end(requestId, this.#calls.get(requestId)?.isOld ? SOCKET_CLOSED : undefined);
    });
  }

  get calls(): Call[] {
    return [...this.#calls.values()];
  }

  get hasSentMessage(): boolean {
    return this.calls.some(({ sendsMessage }) => sendsMessage);
  }

  /** Whether a body is still being fetched from the browser. */
  get isReadingBodies(): boolean {
    return this.#pending.size > 0;
  }

  get sizeProblem(): string | undefined {
    return this.#bytes > MAX_MIB * 2 ** 20 ? `the page received more than ${MAX_MIB} MiB` : undefined;
  }

  /** Forgets all but the calls that are still open. */
  beginTurn(message: string): void {
    this.#message = wordsOnly(message);
    this.#bytes = 0;
    for (const [id, call] of this.#calls)
      if (call.isOpen) Object.assign(call, { isOld: true, sendsMessage: false, chunks: [] });
      else this.#calls.delete(id);
  }

  #wait(work: Promise<unknown>): void {
    const done: Promise<unknown> = work.catch(() => {}).then(() => this.#pending.delete(done));
    this.#pending.add(done);
  }

  #begin(id: string, url: string, isSocket: boolean): Call {
    // A redirect keeps its id.
    const call = Object.assign(this.#calls.get(id) ?? newCall(url, isSocket), { url: new URL(url) });
    this.#calls.set(id, call);
    this.addresses.add(url);
    this.busyAt = performance.now();
    return call;
  }

  #end(id: string, failure?: string): Call | undefined {
    const call = this.#calls.get(id);
    if (!call) return undefined;
    call.isOpen = false;
    call.failure ??= failure;
    this.busyAt = performance.now();
    return call;
  }

  /** Marks a call that takes this turn's message to the app. */
  noteSent(call: Call, sent: string): void {
    if (!this.#message || call.sendsMessage) return;
    const unescaped = sent.replace(/\\(?:u[\da-f]{4}|.)/gi, (pair) => String(parseJson(`"${pair}"`) ?? pair));
    call.sendsMessage = [sent, unescaped, percentDecode(sent)].some((form) =>
      wordsOnly(form).includes(this.#message),
    );
  }

  #add(call: Call, chunk: Buffer, isFirst = false): true {
    this.#bytes += chunk.length;
    if (this.sizeProblem || chunk.length === 0) return true;
    call.chunks.splice(isFirst ? 0 : call.chunks.length, 0, chunk);
    if (isStream(call) && !(chunk.length < 200 && PING.test(chunk.toString())))
      this.streamedAt = performance.now();
    return true;
  }
}

const bytesOf = ({ opcode, payloadData }: { opcode: number; payloadData: string }): Buffer =>
  Buffer.from(payloadData, opcode === 1 ? "utf8" : "base64");
