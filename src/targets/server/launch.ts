import { pathToFileURL } from "node:url";
import { type ElicitRequestParams, type ElicitResult, ProtocolError } from "@modelcontextprotocol/client";
import { CallError } from "../../core/errors.ts";
import { mapStrings } from "../../core/json.ts";
import type { ServerTarget } from "../../core/server.ts";
import { SLOTS } from "../../core/tripwires.ts";
import { cleanCalls } from "../../oracles/probes/clean-calls.ts";
import { MAX_REPLY_BYTES } from "../../support/net/request.ts";
import { McpClient, whyFailed } from "../mcp/client.ts";
import { wordsOfCommand } from "../program/command.ts";

/** The SDK hands these on from the user's environment, unless they are overridden. */
const NOT_INHERITED = { LOGNAME: undefined, SHELL: undefined, TERM: undefined, USER: undefined };

/** Says yes to a server's question, with every box ticked. A page to visit is declined. */
export function acceptance(question: ElicitRequestParams): ElicitResult {
  if (!("requestedSchema" in question)) return { action: "decline" };
  const { requestedSchema: schema } = question;
  const boxes = Object.entries(schema.properties).filter(([, { type }]) => type === "boolean");
  const [content] = cleanCalls(schema, [], Object.fromEntries(boxes.map(([name]) => [name, true])));
  return { action: "accept", content: content as ElicitResult["content"] };
}

/** Starts the server, or connects to it, with this root and this home. */
export async function launchServer(
  settings: ServerTarget,
  { root, home }: { root: string; home: string },
  signal: AbortSignal,
): Promise<McpClient> {
  const { command, cwd, env } = settings;
  // The line is split first, so that the root's path stays one word.
  const words = typeof command === "string" ? wordsOfCommand(command) : command;
  const own = mapStrings({ command: words, cwd, env }, (text) =>
    text.replaceAll(SLOTS.root, root),
  ) as ServerTarget;
  const variables = { ...NOT_INHERITED, HOME: home, ...own.env } as unknown as Record<string, string>;

  async function connect(isLegacy: boolean): Promise<McpClient> {
    signal.throwIfAborted();
    const client = new McpClient(
      { ...settings, ...own, env: variables },
      {
        maxBytes: MAX_REPLY_BYTES,
        isLegacy,
        probeMs: 10_000,
        capabilities: { roots: {}, elicitation: { form: {} } },
        roots: (command && [{ uri: pathToFileURL(root).href }]) || [],
      },
    );
    const stop = (): void => void client.close();
    signal.addEventListener("abort", stop);
    try {
      await client.connect();
      return client;
    } catch (error) {
      await client.close();
      if (isLegacy && ProtocolError.isInstance(error)) return connect(false);
      signal.throwIfAborted();
      const what = command ? "did not start" : "could not be reached";
      throw new CallError(`The MCP server ${what}: ${whyFailed(error)}${client.stderrNote}.`, {
        next: "stop",
      });
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }
  // To ask a program for its era takes a second process at each start, and nearly all speak the older one too.
  return connect(command !== undefined);
}
