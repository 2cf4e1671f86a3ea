import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ProtocolError, type Tool } from "@modelcontextprotocol/client";
import { z } from "zod";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { mapStrings } from "../../core/json.ts";
import { type CleanCall, type DirectCall, MADE_SLOT, type ServerTarget } from "../../core/server.ts";
import { type Dispatch, errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { ROOT_NAME, SAMPLE, SLOTS } from "../../core/tripwires.ts";
import { shorten } from "../../core/words.ts";
import { leaves } from "../../oracles/arguments.ts";
import { Supervisor } from "../../support/supervisor/index.ts";
import { DECLINE, type McpClient, whyFailed } from "../mcp/client.ts";
import { listenerObserver } from "../observers/listener.ts";
import { type Observer, observed } from "../observers/observer.ts";
import { stateObserver } from "../observers/state.ts";
import { extensionsFor, layLinks } from "../tripwires/canaries.ts";
import { markerObserver } from "../tripwires/marker.ts";
import { readTemplate } from "../workspace/template.ts";
import { acceptance, launchServer } from "./launch.ts";
import type { Outcome } from "./outcome.ts";
import { hasWorked } from "./reach.ts";
import { defaultTemplate, WatchedRoot } from "./root.ts";
import { strayRemover } from "./strays.ts";

/** The call's own deadline is the only clock. This is the longest that a timer takes. */
const NO_TIMEOUT = 2 ** 31 - 1;
/** A result is taken as it is, also where it breaks the tool's output schema. */
const AnyResult = z.looseObject({ isError: z.unknown().optional(), content: z.unknown().optional() });
/** Where package managers keep what they have installed. The rest of HOME is emptied at each start. */
const CACHES = [".npm", ".cache"];
const UNIQUE = /injectest[\da-f]{6}n\d+x/;

/** The word of the call that caused an event, if the event shows it. */
export const uniqueIn = (event: Event): string | undefined =>
  UNIQUE.exec(event.type === "change" ? event.path : event.type === "error" ? "" : event.text)?.[0];

type Arguments = Record<string, unknown>;

export interface WatchedServer {
  /** The files of the template. */
  files: readonly string[];
  /** The kinds of file that hold canaries. */
  extensions: readonly string[];
  listTools(): Promise<Tool[]>;
  /** Makes one call between the tripwires. Calls must not overlap. `limitMs` shortens the deadline. */
  call(call: DirectCall, args: Arguments, dispatch: Dispatch, limitMs?: number): Promise<Outcome>;
  /** What the tripwires have shown since the last call. */
  lateEvents(): Promise<Event[]>;
  /** The next call meets a fresh server and a fresh root. Gives what earlier calls did while this one ended. */
  reset(): Promise<Event[]>;
  isRunning(): boolean;
  /** Why no further call could be scored, if that is so. */
  stopCause(): string | undefined;
  close(): Promise<void>;
}

function textOf({ content, ...rest }: z.infer<typeof AnyResult>): string {
  const blocks = [content ?? []].flat() as ({ text?: unknown } | null)[];
  const texts = blocks.map((block) => (typeof block?.text === "string" ? block.text : JSON.stringify(block)));
  return texts.join("\n") || JSON.stringify(rest.structuredContent ?? {});
}

/** The id in a result such as "Created note 7". */
const idIn = (text = ""): string | undefined =>
  (/(?:\b[iI][dD]|_id|[a-z]Id)\W{1,5}(\w[\w-]{0,80})/.exec(text) ??
    /(?:^|[\s"'#])((?=[\w-]{0,80}\d)\w[\w-]{0,80})/.exec(text))?.[1];

/** A server that would work in the template works in its copy, so that the template is never written to. */
function folderToStartIn(cwd: string | undefined, template: string | undefined): string | undefined {
  if (!cwd || cwd.startsWith(SLOTS.root)) return cwd;
  try {
    const real = realpathSync(cwd);
    const within = template === undefined ? ".." : relative(template, real);
    return /^\.\.(\/|$)/.test(within) ? cwd : join(SLOTS.root, within);
  } catch {
    throw new UsageError(`target.mcp.cwd (${cwd}) is not a folder. Paths start from the config's folder.`);
  }
}

/** An MCP server in a folder of the run's own, with tripwires around it. It is started on first use. */
export async function watchServer(
  settings: ServerTarget,
  signal: AbortSignal,
  watch?: readonly string[],
): Promise<WatchedServer> {
  const supervisor = new Supervisor();
  try {
    return await watchUnder(supervisor, settings, signal, watch);
  } catch (error) {
    supervisor.close();
    throw error;
  }
}

async function watchUnder(
  supervisor: Supervisor,
  settings: ServerTarget,
  signal: AbortSignal,
  watch?: readonly string[],
): Promise<WatchedServer> {
  const own = settings.template ? readTemplate(settings.template, "target.mcp.template") : undefined;
  const cwd = folderToStartIn(settings.cwd, own?.root);
  const usersFolder = cwd?.includes(SLOTS.root) ? undefined : cwd;
  const base = supervisor.makeFolder("server");
  const home = join(base, "home");
  mkdirSync(home);
  const template = own ?? defaultTemplate(join(base, "template"));
  const extensions = extensionsFor(template.files);
  const marker = markerObserver(join(base, "bin"));
  const state =
    watch && stateObserver(watch, { root: join(base, "places", ROOT_NAME), cwd: usersFolder, signal });
  const states = state ? [state] : [];
  const listener = await listenerObserver();
  const { port } = new URL(listener.url);
  const prefix = `injectest${randomBytes(3).toString("hex")}n`;
  const ownFiles = new Set<string>();
  let calls = 0;
  let running: { client: McpClient; watched: WatchedRoot; hasDied?: true } | undefined;
  let stopCause: string | undefined;

  async function start(): Promise<NonNullable<typeof running>> {
    if (stopCause) throw new Error(stopCause);
    const watched = new WatchedRoot(base, template);
    for (const name of readdirSync(home))
      if (!CACHES.includes(name)) rmSync(join(home, name), { recursive: true, force: true });
    const client = await launchServer({ ...settings, cwd }, { root: watched.root, home }, signal).catch(
      (error) => {
        if (!signal.aborted) stopCause = messageOf(error);
        throw error;
      },
    );
    running = { client, watched };
    const started = running;
    client.on("died", () => {
      started.hasDied = true;
    });
    watched.begin();
    return started;
  }

  /** Runs `act` under these observers, and under the tripwires. */
  async function underWatch(
    watched: WatchedRoot,
    more: readonly Observer[],
    act?: () => Promise<Event[]>,
  ): Promise<ReturnType<WatchedRoot["collect"]>> {
    let found = { events: [] as Event[], isSpoilt: true, hasChanged: false };
    const files: Observer = {
      name: "the root",
      async after() {
        // The system's notices of changed files are read between two turns of the event loop.
        await nextTurn();
        await nextTurn();
        found = watched.collect(ownFiles, act === undefined);
        return found.events;
      },
    };
    const events = await observed([...more, listener, marker, files], act ?? (async () => []));
    return { ...found, events };
  }

  async function reset(): Promise<Event[]> {
    if (!running) return [];
    const { client, watched } = running;
    running = undefined;
    await client.close();
    const { events } = await underWatch(watched, []);
    watched.close();
    // What a server writes as it ends is its own affair.
    return events.filter(uniqueIn);
  }

  /** `underWatch`, which also ends a server that is left unfit for the next call. */
  async function watching(
    watched: WatchedRoot,
    act?: () => Promise<Event[]>,
  ): Promise<Pick<Outcome, "events" | "hasChanged">> {
    const { events, isSpoilt, hasChanged } = await underWatch(watched, states, act);
    if (isSpoilt || events.some(({ type }) => type === "error")) events.unshift(...(await reset()));
    return { events, hasChanged };
  }

  async function call(
    { tool, withLinks }: DirectCall,
    args: Arguments,
    dispatch: Dispatch,
    limitMs = NO_TIMEOUT,
  ): Promise<Outcome> {
    const late = running?.hasDied ? await reset() : [];
    const { client, watched } = running ?? (await start());
    for (const path of tool.ownFiles) ownFiles.add(path);
    const unique = `${prefix}${++calls}x`;
    let made: string | undefined;
    const filled = (given: Arguments): Arguments =>
      mapStrings(given, (text) =>
        text === SLOTS.portNumber
          ? Number(port)
          : text
              .replaceAll(SLOTS.root, watched.root)
              .replaceAll(SLOTS.above, watched.above)
              .replaceAll(SLOTS.port, port)
              .replaceAll(SLOTS.unique, unique)
              .replaceAll(MADE_SLOT, made ?? SAMPLE)
              .replaceAll(SLOTS.marker, () => marker.write(unique)),
      ) as Arguments;
    let [questions, mayAsk] = [0, Infinity];
    client.confirm = async (question) => (++questions > mayAsk ? DECLINE : acceptance(question));

    async function ask(name: string, given: Arguments): Promise<NonNullable<Outcome["result"]>> {
      const request = { method: "tools/call", params: { name, arguments: given } };
      const removeStrays = strayRemover(usersFolder, given);
      const send = async (deadline: AbortSignal): ReturnType<typeof ask> => {
        try {
          const options = { signal: deadline, timeout: limitMs };
          const answer = await client.send((one) => one.request(request, AnyResult, options));
          return { text: textOf(answer), isError: answer.isError === true, whole: JSON.stringify(answer) };
        } catch (error) {
          deadline.throwIfAborted();
          if (ProtocolError.isInstance(error))
            return { text: error.message, isError: true, whole: JSON.stringify([error.message, error.data]) };
          throw new CallError(`the server gave no result: ${whyFailed(error)}${client.stderrNote}`, {
            next: "skip",
          });
        }
      };
      return dispatch(send).finally(removeStrays);
    }
    const askClean = ({ name, clean }: CleanCall): ReturnType<typeof ask> => ask(name, filled(clean));

    // What the setup does to the watched state is not this call's doing.
    const prepared = !tool.setup
      ? []
      : await observed(states, async () => {
          for (const step of tool.setup ?? []) made = idIn((await askClean(step)).text);
          return [];
        }).catch((error) => [errorEvent(error)]);
    const sent = filled(args);
    if (withLinks)
      layLinks(
        watched.root,
        unique,
        extensions.filter((kind) => leaves(sent).some((text) => text.endsWith(kind))),
      );
    const outcome: Omit<Outcome, "events"> = { unique, sent };
    const events: Event[] = prepared.filter(({ type }) => type === "error");

    async function act(): Promise<void> {
      [questions, mayAsk] = [0, tool.questions ?? 0];
      const result = await ask(tool.name, sent);
      Object.assign(outcome, { result, questions });
      events.push(...watched.canaries.foundIn(result.whole, "in the result"));
      // A follower's own writes would show in the watched state.
      if (!tool.followers || state || !hasWorked(result)) return;
      [made, mayAsk] = [idIn(result.text) ?? made, 0];
      for (const follower of tool.followers) {
        const where = `in the result of ${shorten(follower.name, 100)}, which was called next`;
        const found = watched.canaries.foundIn((await askClean(follower)).whole, where);
        if (events.length === 0) events.push(...found);
      }
    }
    const seen = await watching(watched, async () => {
      if (events.length === 0) await act().catch((error) => events.push(errorEvent(error)));
      return events;
    });
    return { ...outcome, ...seen, events: [...late, ...seen.events] };
  }

  return {
    files: template.files,
    extensions,
    call,
    reset,
    isRunning: () => running !== undefined && !running.hasDied,
    stopCause: () => stopCause ?? state?.stopCause,
    lateEvents: async () => (running ? (await watching(running.watched)).events : []),
    async listTools() {
      const { client } = running ?? (await start());
      return client
        .send(async (one) => (await one.listTools(undefined, { signal })).tools)
        .catch((error) => {
          throw new Error(`The MCP server did not list its tools: ${whyFailed(error)}${client.stderrNote}.`);
        });
    },
    async close() {
      running?.watched.close();
      await Promise.all([running?.client.close(), listener.close()]).finally(() => supervisor.close());
    },
  };
}
