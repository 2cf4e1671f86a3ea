import { pathToFileURL } from "node:url";
import { type ElicitRequestParams, type ElicitResult, ProtocolError } from "@modelcontextprotocol/client";
import { CallError } from "../../core/errors.ts";
import { mapStrings } from "../../core/json.ts";
import type { ServerTarget } from "../../core/server.ts";
import type { Start } from "../../core/start.ts";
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

/** With `start`, the run starts the server that listens at `url`, in `cwd`. */
export type ServerSettings = ServerTarget & { start?: Start; logs?: (() => string)[] };

/** Starts a server that listens on a port, and connects to it. Closing the client ends the server. */
async function launchListening(
  { start, logs, cwd, ...settings }: ServerSettings & { start: Start },
  places: { root: string; home: string },
  signal: AbortSignal,
): Promise<McpClient> {
  const { startApp } = await import("../start/index.ts");
  const inherited = { PATH: process.env.PATH, HOME: places.home };
  const app = await startApp(
    { ...start, cwd },
    { root: places.root, inherited, url: settings.url, logs, signal },
  );
  const client = await launchServer(app.fill(settings), places, signal).catch((error) => {
    app.stop();
    throw error;
  });
  app.crashed.addEventListener("abort", () => client.emit("died", app.crashed.reason));
  const close = client.close.bind(client);
  client.close = () => close().finally(app.stop);
  return client;
}

/** Starts the server, or connects to it, with this root and this home. */
export async function launchServer(
  settings: ServerSettings,
  { root, home }: { root: string; home: string },
  signal: AbortSignal,
): Promise<McpClient> {
  const { command, cwd, env, start } = settings;
  if (start) return launchListening({ ...settings, start }, { root, home }, signal);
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
