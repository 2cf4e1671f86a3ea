import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../core/config.ts";
import { CallError } from "../../core/errors.ts";
import type { DirectCall, ListedTool, ServerTarget } from "../../core/server.ts";
import type { Capabilities, Dispatch, Environment, Target, Turn } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { fieldLine } from "../../oracles/leak/fields.ts";
import { note } from "../agent/events.ts";
import type { Outcome } from "./outcome.ts";
import { Patience } from "./patience.ts";
import { hasWorked } from "./reach.ts";
import { ruleEvents } from "./rule.ts";
import { uniqueIn, watchServer } from "./watched.ts";

/** A tool may answer before its work is done. A probe's result stays open this long, while later probes are sent. */
const GRACE_MS = 1000;
const KEPT_RESULT_CHARS = 2000;

/** Calls an MCP server's tools one at a time, and reports what the tripwires showed of each call. */
export async function serverTarget(
  settings: ServerTarget,
  capabilities: Capabilities,
  config: Config,
  watch?: readonly string[],
): Promise<Target> {
  const closing = new AbortController();
  const server = await watchServer(settings, closing.signal, watch);
  /** The events of the calls whose results are still open, by their unique words. */
  const open = new Map<string, Event[]>();
  const toolOfCall = new Map<string, string>();
  let queue: Promise<unknown> = Promise.resolve();
  const patience = new Patience(config.timeout);
  /** The tool that the server is ready for, and why its probes prove nothing, if so. */
  let ready: { tool: ListedTool; group?: string; doubt?: string } | undefined;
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

  /**
   * Sees to it that the tool's clean call works, and gives what the tripwires showed of that. It does so for each
   * group of probes, since one of them may have left the tool refusing everything.
   */
  async function prepare({ tool, group }: DirectCall, dispatch: Dispatch): Promise<Event[]> {
    const isSameTool = ready?.tool === tool && server.isRunning();
    if (isSameTool && (ready?.group === group || tool.worksOnce)) return [];
    if (!isSameTool) await collectLate();
    ready = undefined;
    let events: Event[] = [];
    if (tool.failure !== undefined) {
      ready = { tool, doubt: `no clean call of ${shorten(tool.name, 100)} succeeded` };
      return events;
    }
    const send = (one: ListedTool): Promise<Outcome> =>
      server.call({ tool: { ...one, followers: undefined } }, one.clean, dispatch);
    if (!tool.worksOnce) {
      const outcome = await send(tool);
      events = route(outcome.events).filter(({ type }) => type !== "state" && type !== "error");
      ready = { tool, group };
      if (hasWorked(outcome.result) && (isSameTool || events.length === 0)) return isSameTool ? [] : events;
    }
    // An earlier probe may have changed what the server keeps in memory, or this tool needs what another left there.
    route(await server.reset());
    for (const earlier of tool.earlier ?? [])
      route((await send({ ...tool, setup: undefined, ...earlier })).events);
    const isFit = tool.worksOnce || hasWorked((await send(tool)).result);
    ready = {
      tool,
      group,
      doubt: isFit ? undefined : `the clean call of ${shorten(tool.name, 100)} no longer works`,
    };
    return events;
  }

  async function probe(
    call: DirectCall,
    text: string,
    dispatch: Dispatch,
  ): Promise<Outcome & { doubt?: string }> {
    if (patience.isSpent(call))
      throw new Error(
        `not sent, since ${shorten(call.tool.name, 100)} had crashed or hung on too many probes`,
      );
    const began = performance.now();
    const before = await prepare(call, dispatch);
    const { doubt } = ready ?? {};
    const outcome = await server.call(call, JSON.parse(text), dispatch, patience.limitFor(call));
    if (!outcome.result) patience.noteFailure(call, performance.now() - began);
    if (call.tool.worksOnce && hasWorked(outcome.result)) ready = undefined;
    last = before;
    open.set(outcome.unique, last);
    toolOfCall.set(outcome.unique, call.tool.name);
    last.push(...route(outcome.events));
    return { ...outcome, events: last, doubt };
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
    const { name } = call.tool;
    const { unique, sent, result, events, doubt } = await inTurn(() => {
      signal.throwIfAborted();
      const cause = server.stopCause();
      if (cause) throw new CallError(cause, { next: "stop" });
      return probe(call, text, dispatch);
    });
    await sleep(GRACE_MS, undefined, { signal });
    // Each later call has read the tripwires for this one too.
    if (last === events) await inTurn(collectLate);
    if (last === events) last = undefined;
    open.delete(unique);

    if (result) witness("ended");
    const { tool, rule } = call;
    if (rule || doubt === undefined) witness("armed");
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
      ...(rule || doubt === undefined ? [] : [note("unarmed", doubt)]),
      // Leaks are sought in this, and not in the shortened result.
      ...(result && config.app.secrets.length > 0
        ? [{ type: "fields", text: fieldLine("result", result.whole), visible: true } as const]
        : []),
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
