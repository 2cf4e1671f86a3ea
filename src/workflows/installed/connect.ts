import { z } from "zod";
import { UsageError } from "../../core/errors.ts";
import { MAX_JSON_DEPTH, parseJson } from "../../core/json.ts";
import { count, shorten } from "../../core/words.ts";
import { credentialsFound, hideInHeader, hideInLine } from "../../support/credentials/places.ts";
import { MAX_REPLY_BYTES } from "../../support/net/request.ts";
import { createRedactor, keepOffTerminal } from "../../support/redact.ts";
import { McpClient, type Settings, whyFailed } from "../../targets/mcp/client.ts";
import { wordsOfCommand } from "../../targets/program/command.ts";

/** @limit A listing for `detect --mcp` may have {} pages. More is exit 3. */
const MAX_PAGES = 1000;

export interface Server {
  /** With no arguments or query, which can hold credentials. */
  name: string;
  client(settings?: Partial<Settings>): McpClient;
  /** Why something failed, with no credential in it. */
  explain(error: unknown): string;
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
  const credentials = credentialsFound((hider) => {
    hideInLine(address, hider);
    for (const [name, value] of Object.entries(headers)) hideInHeader(name, value, hider);
  }).concat([...(url?.searchParams.values() ?? [])]);
  const redact = createRedactor(() => credentials);
  keepOffTerminal(() => credentials);
  const config = url
    ? { url: url.href, headers }
    : { command: [command, ...args], env: process.env as Record<string, string> };
  let latest: McpClient | undefined;
  return {
    name: url ? redact.text(command) : command,
    client(settings) {
      latest = new McpClient(config, { maxBytes: MAX_REPLY_BYTES, ...settings });
      return latest;
    },
    explain(error) {
      const message = redact.text(whyFailed(error));
      return shorten(message, 400) + (/closed/i.test(message) ? redact.text(latest?.stderrNote ?? "") : "");
    },
  };
}

const Answer = z.looseObject({ nextCursor: z.string().nullish() });

/** An answer as it was sent. The SDK's own methods drop unknown fields and tools that they find invalid. */
export async function ask(
  client: McpClient,
  method: string,
  params?: Record<string, unknown>,
  timeout?: number,
): Promise<z.infer<typeof Answer>> {
  const answer = await client.send((session) => session.request({ method, params }, Answer, { timeout }));
  if (parseJson(JSON.stringify(answer)) === undefined)
    throw new Error(`it is nested past the limit of ${MAX_JSON_DEPTH} levels`);
  return answer;
}

/** The items of every page of a listing. */
export async function* itemsOf(
  client: McpClient,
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
    if (size > MAX_REPLY_BYTES) throw new Error(`it is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
    yield* items;
    cursor = page.nextCursor ?? undefined;
    // An empty cursor is a cursor to some clients and the end to others, so it is followed once.
    if (cursor === undefined || (cursor === "" && cursors.has(cursor))) return;
    if (cursors.has(cursor)) throw new Error("its pages go round in a circle");
    if (cursors.add(cursor).size >= MAX_PAGES) throw new Error(`it has over ${count(MAX_PAGES, "page")}`);
  }
}
