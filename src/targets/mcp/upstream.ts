import { EventEmitter } from "node:events";
import {
  type CallToolRequestParams,
  Client,
  type ClientOptions,
  type Progress,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { fetch } from "undici";
import { z } from "zod";
import type { McpServerConfig } from "../../core/connection.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { VERSION } from "../../core/package.ts";
import { createRouter } from "../../support/net/route.ts";
import type { Json } from "../gateway/wires/wire.ts";
import { wordsOfCommand } from "../program/command.ts";
import { childTransport } from "./child.ts";

export const LISTS = ["tools", "prompts", "resources"] as const;
export type List = (typeof LISTS)[number];

export const MAX_MESSAGE_MIB = 64;
/** The agent's own deadline is the only clock. This is the longest that a timer takes. */
const NO_TIMEOUT = 2 ** 31 - 1;
/** A server of the older era may ignore the probe for the newer one. */
const PROBE_MS = 10_000;
const AnyResult = z.looseObject({});

export interface Asking {
  signal?: AbortSignal;
  onprogress?(progress: Progress): void;
}

/** The SDK's message for an HTTP error is the body, which may be empty. */
export const whyFailed = (error: unknown): string =>
  error instanceof SdkHttpError ? `HTTP ${error.status}` : messageOf(error).slice(0, 300);

/** A connection to a real MCP server. */
export class Upstream extends EventEmitter<{ changed: [List]; died: [string]; deserted: [] }> {
  /** As the server last listed them. */
  tools: Tool[] = [];
  /** How many streams the app has open on which it would hear of a change. */
  audience = 0;
  readonly client: Client;
  readonly name: string;
  #isClosing = false;
  #stderr = "";

  constructor(name: string, versionNegotiation: ClientOptions["versionNegotiation"]) {
    super();
    this.name = name;
    const listChanged = Object.fromEntries(
      LISTS.map((list) => [
        list,
        { autoRefresh: false, debounceMs: 0, onChanged: () => this.emit("changed", list) },
      ]),
    );
    this.client = new Client({ name: "injectest", version: VERSION }, { versionNegotiation, listChanged });
  }

  /** What to call it in a message. */
  get label(): string {
    return this.name ? `MCP server "${this.name}"` : "MCP server";
  }

  /** The last thing that a child wrote to stderr, as the end of a sentence. */
  get lastWords(): string {
    const lines = this.#stderr.trim().split("\n");
    const line = lines.findLast((one) => /error/i.test(one)) ?? lines.at(-1);
    return line ? ` (it wrote: ${line.trim().slice(0, 300)})` : "";
  }

  async connect(transport: Transport): Promise<void> {
    if (transport instanceof StdioClientTransport) {
      transport.stderr?.on("data", (chunk) => {
        this.#stderr = (this.#stderr + chunk).slice(-4000);
      });
    }
    await this.client.connect(transport);
    this.client.onclose = () => {
      if (!this.#isClosing) this.emit("died", `the ${this.label} has ended${this.lastWords}`);
    };
  }

  async ask(method: string, params: Json = {}, asking: Asking = {}): Promise<Json> {
    const options = { ...asking, timeout: NO_TIMEOUT };
    if (method === "tools/call") return this.client.callTool(params as CallToolRequestParams, options);
    if (method === "tools/list") {
      // All pages at once, so that a tool is found wherever it stands.
      this.tools = (await this.client.listTools(undefined, { ...options, cacheMode: "refresh" })).tools;
      return { tools: structuredClone(this.tools) };
    }
    // What a client may keep would outlive its attempt.
    const {
      ttlMs: _ttl,
      cacheScope: _scope,
      ...result
    } = await this.client.request({ method, params }, AnyResult, options);
    return result;
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await this.client.close();
  }
}

function transportTo({ command = [], cwd, env, url, headers, ...route }: McpServerConfig): Transport {
  if (url) {
    const dispatcher = createRouter(route)(url);
    return new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers },
      fetch: (to, init) => fetch(to, { ...(init as object), dispatcher }) as unknown as Promise<Response>,
    });
  }
  const [file = "", ...args] = typeof command === "string" ? wordsOfCommand(command) : command;
  const maxBufferSize = MAX_MESSAGE_MIB * 2 ** 20;
  return childTransport({ command: file, args, cwd, env, stderr: "pipe", maxBufferSize });
}

/** Starts or reaches a server, in whichever era it speaks, and lists its tools. */
export async function openUpstream(name: string, config: McpServerConfig): Promise<Upstream> {
  const upstream = new Upstream(name, { mode: "auto", probe: { timeoutMs: PROBE_MS } });
  const transport = transportTo(config);
  try {
    await upstream.connect(transport);
    if (upstream.client.getServerCapabilities()?.tools)
      await upstream.ask("tools/list", {}, { signal: AbortSignal.timeout(6 * PROBE_MS) });
    return upstream;
  } catch (error) {
    await upstream.close();
    // After a failed probe, the client does not hold it.
    await transport.close();
    const place = `gateway.mcp${name && `.servers.${name}`}.${config.url ? "url" : "command"}`;
    throw new UsageError(
      `The ${upstream.label} did not answer: ${whyFailed(error)}${upstream.lastWords}. Check ${place}.`,
    );
  }
}
