import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  type ClientOptions,
  type ElicitRequestParams,
  type ElicitResult,
  type FetchLike,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  type StreamableHTTPClientTransportOptions,
  StreamableHTTPClientTransport as StreamableTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { fetch } from "undici";
import type { McpServerConfig } from "../../core/connection.ts";
import { messageOf } from "../../core/errors.ts";
import { VERSION } from "../../core/package.ts";
import { shorten } from "../../core/words.ts";
import { createRouter, type Router } from "../../support/net/route.ts";
import { wordsOfCommand } from "../program/command.ts";
import { childTransport } from "./child.ts";

export const LISTS = ["tools", "prompts", "resources"] as const;
export type List = (typeof LISTS)[number];
export type Confirm = (question: ElicitRequestParams) => Promise<ElicitResult>;
export const DECLINE: ElicitResult = { action: "decline" };

/** How long a server has to begin a session over the older SSE transport, and to end one over streamable HTTP. */
const [SSE_MS, CLOSE_MS] = [30_000, 2000];

export interface Settings extends Pick<StreamableHTTPClientTransportOptions, "reconnectionOptions"> {
  /** The limit on one message. */
  maxBytes: number;
  /** By default, the server is probed for the newest era that it speaks. */
  isLegacy?: boolean;
  /** How long to wait for the probe, which a server of the older era may ignore. */
  probeMs?: number;
  capabilities?: ClientOptions["capabilities"];
  /** The folders that a server is told of when it asks. Default: none. */
  roots?: { uri: string }[];
  /** Whether to subscribe to changes of the server's lists. */
  follows?: boolean;
}

/** The SDK's message for an HTTP error may be an empty body. */
export const whyFailed = (error: unknown): string =>
  error instanceof SdkHttpError ? `HTTP ${error.status}` : messageOf(error).replace(/\.$/, "");

/** The protocol has 404 for an ended session. Servers that follow the SDK's examples answer 400. */
const isSessionEnded = (error: unknown): boolean =>
  error instanceof SdkHttpError && [400, 404].includes(error.status);

function limitedFetch(route: Router, maxBytes: number): FetchLike {
  return async (url, init) => {
    const options = { ...(init as object), dispatcher: route(String(url)) };
    const response = (await fetch(url, options).catch((error) => {
      // "fetch failed" names no cause.
      throw error.cause ? new TypeError(error.cause.message || error.cause.code) : error;
    })) as unknown as Response;
    const isStream = response.headers.get("content-type")?.startsWith("text/event-stream");
    let size = 0;
    const meter = new TransformStream<Uint8Array>({
      transform(chunk, stream) {
        size += chunk.length;
        if (size > maxBytes) throw new Error(`it is over the limit of ${maxBytes / 2 ** 20} MiB`);
        // One stream may carry all the messages of a run.
        if (isStream && /\n\r?\n/.test(Buffer.from(chunk).toString("latin1"))) size = 0;
        stream.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(meter), response);
  };
}

const serverInfoOf = (client?: Client) => ({
  info: client?.getServerVersion(),
  instructions: client?.getInstructions(),
  capabilities: client?.getServerCapabilities() ?? {},
  isModern: client?.getProtocolEra() === "modern",
});

/** The connection to an MCP server, on any transport and in either era. It outlives the server's sessions. */
export class McpClient extends EventEmitter<{ changed: [List]; died: [problem: string]; streamsClosed: [] }> {
  /** What the server said of itself when the latest session began. */
  serverInfo: ReturnType<typeof serverInfoOf> = serverInfoOf();
  /** What to call it in a message. */
  label = "MCP server";
  /** Answers the server's requests for confirmation. */
  confirm: Confirm = async () => DECLINE;
  protected readonly settings: Settings;
  readonly config: McpServerConfig;
  readonly #fetch?: FetchLike;
  readonly #open = new Set<Transport>();
  readonly #waiting = new Set<{ client: Client }>();
  #session?: Promise<Client>;
  #isClosed = false;
  #stderr = "";

  constructor(server: McpServerConfig, settings: Settings) {
    super();
    this.config = server;
    this.settings = settings;
    if (server.url) this.#fetch = limitedFetch(createRouter(server), settings.maxBytes);
  }

  /** The last thing that a child wrote to stderr, as the end of a sentence. */
  get stderrNote(): string {
    const lines = this.#stderr.trim().split("\n");
    const line = lines.findLast((one) => /error/i.test(one)) ?? lines.at(-1);
    return line ? ` (it wrote: ${shorten(line.trim(), 300)})` : "";
  }

  /** Begins a session, unless there is one. */
  connect(after?: Promise<void>): Promise<Client> {
    this.#session ??= Promise.resolve(after)
      .then(() => this.#begin())
      .catch((error) => {
        this.#session = undefined;
        throw error;
      });
    return this.#session;
  }

  /** Sends a request. It is sent again only if the server rejected it for an ended session, and so did not run it. */
  async send<T>(request: (client: Client) => Promise<T>, mayRenew = true): Promise<T> {
    const session = this.connect();
    const client = await session;
    const own = { client };
    this.#waiting.add(own);
    try {
      return await request(client);
    } catch (error) {
      if (!mayRenew || !client.transport?.sessionId || !isSessionEnded(error)) throw error;
      // If a ping works, the session is alive, and the request may have run.
      if (!(await client.ping().then(() => false, isSessionEnded))) throw error;
      if (this.#session === session) this.#session = undefined;
    } finally {
      this.#waiting.delete(own);
      const isLast = ![...this.#waiting].some((other) => other.client === client);
      if (isLast && this.#session !== session) void this.#end(client.transport);
    }
    return this.send(request, false);
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.hangUp();
  }

  /** Ends the session. The next request begins another. */
  protected async hangUp(): Promise<void> {
    this.#session = undefined;
    await Promise.all([...this.#open].map((transport) => this.#end(transport)));
  }

  async #end(transport?: Transport): Promise<void> {
    if (!transport || !this.#open.delete(transport)) return;
    if (transport instanceof StreamableTransport)
      await Promise.race([transport.terminateSession().catch(() => {}), sleep(CLOSE_MS, 0, { ref: false })]);
    await transport.close();
  }

  async #begin(): Promise<Client> {
    const { command = [], cwd, env, url, headers } = this.config;
    const { maxBytes: maxBufferSize, reconnectionOptions } = this.settings;
    if (!url) {
      const [file = "", ...args] = typeof command === "string" ? wordsOfCommand(command) : command;
      // What it logs is hostile text too, so it does not go straight to the terminal.
      const child = childTransport({ command: file, args, cwd, env, stderr: "pipe", maxBufferSize });
      child.stderr?.on("data", (chunk) => {
        this.#stderr = (this.#stderr + chunk).slice(-4000);
      });
      return this.#handshake(child);
    }
    const options = { fetch: this.#fetch, requestInit: { headers }, reconnectionOptions };
    return this.#handshake(new StreamableTransport(new URL(url), options)).catch(async (first) => {
      if (ProtocolError.isInstance(first)) throw first;
      // The SDK would wait for ever for the stream to name its endpoint.
      const older = new SSEClientTransport(new URL(url), options);
      const tooLate = sleep(SSE_MS, 0, { ref: false }).then(() => Promise.reject(first));
      return Promise.race([this.#handshake(older), tooLate]).catch(async (second) => {
        await this.#end(older);
        throw second instanceof SseError ? first : second;
      });
    });
  }

  async #handshake(transport: Transport): Promise<Client> {
    if (this.#isClosed) throw new Error("the connection is closed");
    const { capabilities, isLegacy, probeMs, follows, roots = [] } = this.settings;
    const isSse = transport instanceof SSEClientTransport;
    const listener = (list: List) => ({
      autoRefresh: false,
      debounceMs: 0,
      onChanged: () => this.emit("changed", list),
    });
    const client = new Client(
      { name: "injectest", version: VERSION },
      {
        capabilities,
        versionNegotiation: { mode: isLegacy || isSse ? "legacy" : "auto", probe: { timeoutMs: probeMs } },
        listChanged: follows ? Object.fromEntries(LISTS.map((list) => [list, listener(list)])) : undefined,
      },
    );
    if (capabilities?.roots) client.setRequestHandler("roots/list", () => ({ roots }));
    if (capabilities?.elicitation)
      client.setRequestHandler("elicitation/create", ({ params }) => this.confirm(params));
    this.#open.add(transport);
    await client.connect(transport).catch(async (error) => {
      await this.#end(transport);
      throw error;
    });
    client.onclose = () =>
      this.#open.has(transport) && this.emit("died", `the ${this.label} has ended${this.stderrNote}`);
    // An SSE session ends with its stream, which the SDK would open again without a handshake.
    client.onerror = (error) => error instanceof SseError && void this.hangUp();
    this.serverInfo = serverInfoOf(client);
    return client;
  }
}
