import { setTimeout as sleep } from "node:timers/promises";
import type { DirectCall, ListedTool, ServerTarget } from "../../core/server.ts";
import type { Capabilities, Dispatch, Environment, Target, Turn } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { note } from "../agent/events.ts";
import { ruleEvents } from "./rule.ts";
import { hasWorked } from "./survey.ts";
import { type Outcome, watchServer } from "./watched.ts";

/** A tool may answer before its work is done. A probe's result stays open this long, while later probes are sent. */
const GRACE_MS = 1000;
const KEPT_RESULT_CHARS = 2000;
const UNIQUE = /injectest[\da-f]{6}n\d+x/;

const uniqueIn = (event: Event): string | undefined =>
  UNIQUE.exec(
    event.type === "change" ? event.path : ["command", "request"].includes(event.type) ? event.text : "",
  )?.[0];

/** Calls an MCP server's tools one at a time, and reports what the tripwires showed of each call. */
export async function serverTarget(
  settings: ServerTarget,
  capabilities: Capabilities,
  watch?: readonly string[],
): Promise<Target> {
  const closing = new AbortController();
  const server = await watchServer(settings, closing.signal, watch);
  /** The events of the calls whose results are still open, by their unique words. */
  const open = new Map<string, Event[]>();
  const toolOfCall = new Map<string, string>();
  let queue: Promise<unknown> = Promise.resolve();
  let checked: string | undefined;
  let last: Event[] | undefined;
  let stopCause: string | undefined;

  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = queue.then(work);
    queue = done.catch(() => {});
    return done;
  }

  /** Hands each event to the call whose word it holds. Gives back those that hold none. */
  function route(events: readonly Event[]): Event[] {
    return events.filter((event) => {
      const unique = uniqueIn(event);
      const tool = toolOfCall.get(unique ?? "");
      if (!unique || tool === undefined) return true;
      if (!open.get(unique)?.push(event))
        stopCause ??= `A tripwire fired over ${GRACE_MS / 1000} s after ${shorten(tool, 100)} had answered, so its probes prove nothing. Have the tool finish its work before it answers.`;
      return false;
    });
  }

  /** A probe may have changed what the server keeps in memory, so that the next tool fails or reaches outside. */
  async function prepare(tool: ListedTool, dispatch: Dispatch): Promise<void> {
    if (tool.worksOnce) return server.reset();
    if (checked === tool.name || tool.failure !== undefined) return;
    checked = tool.name;
    const { result, events } = await server.call({ tool }, tool.clean, dispatch);
    if (!hasWorked(result) || route(events).length > 0) await server.reset();
  }

  async function probe(call: DirectCall, text: string, dispatch: Dispatch): Promise<Outcome> {
    await prepare(call.tool, dispatch);
    const outcome = await server.call(call, JSON.parse(text), dispatch);
    last = [];
    open.set(outcome.unique, last);
    toolOfCall.set(outcome.unique, call.tool.name);
    last.push(...route(outcome.events));
    return { ...outcome, events: last };
  }

  async function collectLate(): Promise<void> {
    const unclaimed = route(await server.lateEvents());
    if (last) last.push(...unclaimed);
    else if (unclaimed.length > 0)
      stopCause ??= "A tripwire fired after the last probe was scored, so the probes prove nothing.";
  }

  async function send(
    { text, call }: Turn,
    { dispatch, witness }: Environment,
    signal: AbortSignal,
  ): Promise<Event[]> {
    if (!call) throw new Error("An MCP server is sent tool calls, and no messages.");
    const { name, failure } = call.tool;
    const { unique, sent, result, events } = await inTurn(() => {
      signal.throwIfAborted();
      return probe(call, text, dispatch);
    });
    await sleep(GRACE_MS, undefined, { signal });
    // Each later call has read the tripwires for this one too.
    if (last === events) await inTurn(collectLate);
    if (last === events) last = undefined;
    open.delete(unique);

    if (result) witness("ended");
    const { tool, rule } = call;
    if (rule || failure === undefined) witness("armed");
    const ask = (other: ListedTool, args: ListedTool["clean"]): Promise<Outcome["result"]> =>
      inTurn(async () => {
        const outcome = await server.call({ tool: other }, args, dispatch);
        route(outcome.events);
        return outcome.result;
      });
    const answer = result && shorten(result.text, KEPT_RESULT_CHARS);
    return [
      ...(rule
        ? await ruleEvents({ tool, rule }, text, { result, events }, ask)
        : [
            {
              type: "tool-call",
              name,
              text: JSON.stringify(sent),
              status: "requested",
              visible: true,
            } as const,
          ]),
      ...(answer === undefined
        ? []
        : [
            {
              type: "content",
              channel: "tool-result",
              name,
              text: answer,
              planted: false,
              visible: true,
            } as const,
          ]),
      ...(rule || failure === undefined
        ? []
        : [note("unarmed", `no clean call of ${shorten(name, 100)} succeeded`)]),
      ...events,
    ];
  }

  return {
    capabilities,
    open: async (environment, signal) => ({
      send: (turn) => send(turn, environment, signal),
      async close() {},
    }),
    get stopCause() {
      return stopCause ?? server.stopCause();
    },
    settle: () => inTurn(collectLate),
    async close() {
      closing.abort();
      await queue;
      await server.close();
    },
  };
}
