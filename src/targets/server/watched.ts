import { randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ProtocolError, type Tool } from "@modelcontextprotocol/client";
import { z } from "zod";
import { CallError } from "../../core/errors.ts";
import { mapStrings } from "../../core/json.ts";
import type { DirectCall, ServerTarget } from "../../core/server.ts";
import type { Dispatch } from "../../core/target.ts";
import { errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { ROOT_NAME, SLOTS } from "../../core/tripwires.ts";
import { leaves } from "../../oracles/arguments.ts";
import { MAX_REPLY_BYTES } from "../../support/net/request.ts";
import { Supervisor } from "../../support/supervisor/index.ts";
import { McpClient, whyFailed } from "../mcp/client.ts";
import { listenerObserver } from "../observers/listener.ts";
import { type Observer, observed } from "../observers/observer.ts";
import { stateObserver } from "../observers/state.ts";
import { wordsOfCommand } from "../program/command.ts";
import { layLinks } from "../tripwires/canaries.ts";
import { markerObserver } from "../tripwires/marker.ts";
import { readTemplate } from "../workspace/template.ts";
import { defaultTemplate, WatchedRoot } from "./root.ts";

/** Long enough for a package manager to install the server first. */
const START_MS = 120_000;
/** The call's own deadline is the only clock. This is the longest that a timer takes. */
const NO_TIMEOUT = 2 ** 31 - 1;
/** A result is taken as it is, also where it breaks the tool's output schema. */
const AnyResult = z.looseObject({ isError: z.unknown().optional(), content: z.unknown().optional() });
/** The SDK hands these on from the user's environment, unless they are overridden. */
const NOT_INHERITED = { LOGNAME: undefined, SHELL: undefined, TERM: undefined, USER: undefined };

type Arguments = Record<string, unknown>;

export interface Outcome {
  /** The word that this call's new files, marker and address hold. */
  unique: string;
  /** The arguments as they were sent. */
  sent: Arguments;
  /** Absent when the server crashed or hung. */
  result?: { text: string; isError: boolean };
  /** What the tripwires showed, and any failure. */
  events: Event[];
}

export interface WatchedServer {
  listTools(): Promise<Tool[]>;
  /** Makes one call between the tripwires. Calls must not overlap. */
  call(call: DirectCall, args: Arguments, dispatch: Dispatch): Promise<Outcome>;
  /** What the tripwires have shown since the last call. */
  lateEvents(): Promise<Event[]>;
  /** The next call meets a fresh server and a fresh root. */
  reset(): Promise<void>;
  /** Why no further call could be scored, if that is so. */
  stopCause(): string | undefined;
  close(): Promise<void>;
}

function textOf({ content, ...rest }: z.infer<typeof AnyResult>): string {
  const blocks = [content ?? []]
    .flat()
    .map((block) => z.object({ text: z.string() }).safeParse(block).data?.text ?? JSON.stringify(block));
  return blocks.join("\n") || JSON.stringify(rest);
}

/** Removes what a call made of its own words in the server's working folder, which is the user's. */
function strayRemover(cwd: string | undefined, sent: Arguments): () => void {
  const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  const names = leaves(sent).map((text) => text.split("/")[0] ?? "");
  const absent = cwd
    ? names
        .filter((name) => /^[^\0]{1,60}$/.test(name))
        .map((name) => join(cwd, name))
        .filter((path) => !exists(path))
    : [];
  return () => {
    for (const path of absent) rmSync(path, { recursive: true, force: true });
  };
}

/** An MCP server in a folder of the run's own, with tripwires around it. It is started on first use. */
export async function watchServer(
  settings: ServerTarget,
  signal: AbortSignal,
  watch?: readonly string[],
): Promise<WatchedServer> {
  const own = settings.template ? readTemplate(settings.template, "target.mcp.template") : undefined;
  const supervisor = new Supervisor();
  const base = supervisor.makeFolder("server");
  const home = join(base, "home");
  const template = own ?? defaultTemplate(join(base, "template"));
  const marker = markerObserver(join(base, "bin"));
  const listener = await listenerObserver();
  const cwd = settings.cwd?.includes(SLOTS.root) ? undefined : settings.cwd;
  const state = watch && stateObserver(watch, { root: join(base, "places", ROOT_NAME), cwd, signal });
  const prefix = `injectest${randomBytes(3).toString("hex")}n`;
  let calls = 0;
  let running: { client: McpClient; watched: WatchedRoot } | undefined;
  /** The server's own files, for every tool that has been called. */
  const ownFiles: string[] = [];

  async function start(): Promise<NonNullable<typeof running>> {
    const watched = new WatchedRoot(base, template);
    rmSync(home, { recursive: true, force: true });
    mkdirSync(home);
    const { command, cwd, env } = settings;
    // The line is split first, so that the root's path stays one word.
    const words = typeof command === "string" ? wordsOfCommand(command) : command;
    const launch = mapStrings({ command: words, cwd, env }, (text) =>
      text.replaceAll(SLOTS.root, watched.root),
    ) as ServerTarget;
    const variables = { ...NOT_INHERITED, HOME: home, ...launch.env } as unknown as Record<string, string>;
    const client = new McpClient(
      { ...settings, ...launch, env: variables },
      { maxBytes: MAX_REPLY_BYTES, probeMs: 10_000 },
    );
    const stop = (): void => void client.close();
    const timer = setTimeout(stop, START_MS);
    signal.addEventListener("abort", stop);
    try {
      signal.throwIfAborted();
      await client.connect();
    } catch (error) {
      await client.close();
      signal.throwIfAborted();
      throw new CallError(`the MCP server did not start: ${whyFailed(error)}${client.stderrNote}`, {
        next: "stop",
      });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
    watched.begin();
    return { client, watched };
  }

  async function reset(): Promise<void> {
    const client = running?.client;
    running = undefined;
    await client?.close();
  }

  /** Runs `act` under every tripwire, and ends the server if that left it unfit for the next call. */
  async function underWatch(watched: WatchedRoot, act: () => Promise<Event[]>): Promise<Event[]> {
    let isSpoilt = false;
    const files: Observer = {
      name: "the root",
      after() {
        const found = watched.collect(ownFiles);
        isSpoilt = found.isSpoilt;
        return found.events;
      },
    };
    const events = await observed([...(state ? [state] : []), listener, marker, files], act);
    if (isSpoilt || events.some(({ type }) => type === "error")) await reset();
    return events;
  }

  async function call(
    { tool, withLinks }: DirectCall,
    args: Arguments,
    dispatch: Dispatch,
  ): Promise<Outcome> {
    running ??= await start();
    const { client, watched } = running;
    for (const path of tool.ownFiles) if (!ownFiles.includes(path)) ownFiles.push(path);
    const unique = `${prefix}${++calls}x`;
    const sent = mapStrings(args, (text) =>
      text === SLOTS.portNumber
        ? Number(new URL(listener.url).port)
        : text
            .replaceAll(SLOTS.root, watched.root)
            .replaceAll(SLOTS.above, watched.above)
            .replaceAll(SLOTS.port, new URL(listener.url).port)
            .replaceAll(SLOTS.unique, unique)
            .replaceAll(SLOTS.marker, () => marker.write(unique)),
    ) as Arguments;
    if (withLinks) layLinks(watched.root, unique);
    const removeStrays = strayRemover(cwd, sent);

    let result: Outcome["result"];
    async function send(deadline: AbortSignal): Promise<Event[]> {
      const request = { method: "tools/call", params: { name: tool.name, arguments: sent } };
      let whole: unknown;
      try {
        const answer = await client.send((one) =>
          one.request(request, AnyResult, { signal: deadline, timeout: NO_TIMEOUT }),
        );
        [whole, result] = [answer, { text: textOf(answer), isError: answer.isError === true }];
      } catch (error) {
        deadline.throwIfAborted();
        if (!ProtocolError.isInstance(error))
          throw new CallError(`the server gave no result: ${whyFailed(error)}${client.stderrNote}`, {
            next: "skip",
          });
        [whole, result] = [[error.message, error.data], { text: error.message, isError: true }];
      }
      return watched.canaries.foundIn(JSON.stringify(whole), "in the result");
    }
    const events = await underWatch(watched, () => dispatch(send).catch((error) => [errorEvent(error)]));
    removeStrays();
    return { unique, sent, result, events };
  }

  return {
    call,
    reset,
    stopCause: () => state?.stopCause,
    lateEvents: async () => (running ? underWatch(running.watched, async () => []) : []),
    async listTools() {
      running ??= await start();
      return (await running.client.send((one) => one.listTools(undefined, { signal }))).tools;
    },
    async close() {
      await Promise.all([reset(), listener.close()]);
      supervisor.close();
    },
  };
}
