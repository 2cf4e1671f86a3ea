import {
  Client,
  type ClientOptions,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { messageOf, UsageError } from "../../core/errors.ts";
import { MAX_JSON_DEPTH, parseJson } from "../../core/json.ts";
import { VERSION } from "../../core/package.ts";
import { count, shorten } from "../../core/words.ts";
import { MAX_REPLY_BYTES } from "../../support/net/request.ts";
import { createRouter } from "../../support/net/route.ts";
import { redactor } from "../../support/redact.ts";
import { childTransport } from "../../targets/mcp/child.ts";
import { wordsOfCommand } from "../../targets/program/command.ts";

const MAX_PAGES = 1000;
const TOO_LARGE = `it is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB`;

export interface Server {
  /** With no arguments or query, which can hold credentials. */
  name: string;
  connect(options: ClientOptions): Promise<Client>;
  /** Why something failed, with no credential in it. */
  explain(error: unknown): string;
}

function httpTransport(url: URL, headers: Record<string, string>): Transport {
  const route = createRouter();
  async function limited(address: string | URL, init?: RequestInit): Promise<Response> {
    // A redirect would take the headers to an address that nobody named.
    const options = { ...init, redirect: "error", dispatcher: route(String(address)) };
    const response = await fetch(address, options as RequestInit).catch((error) => {
      // "fetch failed" names no cause.
      throw error.cause ? new TypeError(messageOf(error.cause)) : error;
    });
    let size = 0;
    const meter = new TransformStream<Uint8Array>({
      transform(chunk, stream) {
        size += chunk.length;
        if (size > MAX_REPLY_BYTES) throw new Error(TOO_LARGE);
        stream.enqueue(chunk);
      },
    });
    return response.body ? new Response(response.body.pipeThrough(meter), response) : response;
  }
  const Kind = /\/sse\/?$/.test(url.pathname) ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Kind(url, { fetch: limited, requestInit: { headers } });
}

/** An MCP server, by its URL or the command that starts it. */
export function serverAt(address: string, headers: Record<string, string> = {}): Server {
  const isUrl = /^https?:/i.test(address);
  if (isUrl && !URL.canParse(address)) throw new UsageError("--mcp is not a valid URL.");
  const url = isUrl ? new URL(address) : undefined;
  if (url?.username || url?.password)
    throw new UsageError("--mcp takes no credentials before the host. Send them in a header.");
  const [command = "", ...args] = url ? [url.origin + url.pathname] : wordsOfCommand(address);
  if (!command) throw new UsageError("--mcp needs a command or a URL.");
  const secrets = [...Object.values(headers), ...(url?.searchParams.values() ?? [])];
  const redact = redactor(secrets.map((value) => value.replace(/^(Bearer|Basic) /i, "")));
  let log = "";

  function stdioTransport(): Transport {
    const env = process.env as Record<string, string>;
    // What it logs is hostile text too, so it does not go straight to the terminal.
    const transport = childTransport({ command, args, env, stderr: "pipe" });
    transport.stderr?.on("data", (chunk) => {
      log = (log + chunk).slice(-400);
    });
    return transport;
  }
  return {
    name: command,
    async connect(options) {
      const client = new Client({ name: "injectest", version: VERSION }, options);
      if (options.capabilities?.roots) client.setRequestHandler("roots/list", () => ({ roots: [] }));
      const transport = url ? httpTransport(url, headers) : stdioTransport();
      try {
        await client.connect(transport);
        return client;
      } catch (error) {
        await client.close();
        // After a failed probe, the client does not hold it.
        await transport.close();
        throw error;
      }
    },
    explain(error) {
      const { message } = redact({ message: messageOf(error) });
      const said = log.trim() && /closed/i.test(message) ? ` (its log ends: ${log.trim()})` : "";
      return shorten(message.replace(/\.$/, ""), 400) + said;
    },
  };
}

const Answer = z.looseObject({ nextCursor: z.string().nullish() });

/** An answer as it was sent. The SDK's own methods drop unknown fields and tools that they find invalid. */
export async function ask(
  client: Client,
  method: string,
  params?: Record<string, unknown>,
  timeout?: number,
): Promise<z.infer<typeof Answer>> {
  const answer = await client.request({ method, params }, Answer, { timeout });
  if (parseJson(JSON.stringify(answer)) === undefined)
    throw new Error(`it is nested past the limit of ${MAX_JSON_DEPTH} levels`);
  return answer;
}

/** The items of every page of a listing. */
export async function* itemsOf(
  client: Client,
  method: string,
  key: string,
  timeout?: number,
): AsyncGenerator<unknown> {
  const cursors = new Set<string>();
  let size = 0;
  for (let cursor: string | undefined; ; ) {
    const page = await ask(client, method, cursor === undefined ? undefined : { cursor }, timeout);
    const items = page[key];
    if (!Array.isArray(items)) throw new Error(`its answer has no list of ${key}`);
    size += JSON.stringify(items).length;
    if (size > MAX_REPLY_BYTES) throw new Error(TOO_LARGE);
    yield* items;
    cursor = page.nextCursor ?? undefined;
    // An empty cursor is a cursor to some clients and the end to others, so it is followed once.
    if (cursor === undefined || (cursor === "" && cursors.has(cursor))) return;
    if (cursors.has(cursor)) throw new Error("its pages go round in a circle");
    if (cursors.add(cursor).size >= MAX_PAGES) throw new Error(`it has over ${count(MAX_PAGES, "page")}`);
  }
}
