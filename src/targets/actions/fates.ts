import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../core/config.ts";
import { modeOf } from "../../core/mode.ts";
import { type Action, errorEvent, type Target, withMembers } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import { toolsNamedBy } from "../../oracles/calls/assertions.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { note } from "../agent/events.ts";
import { pairActions } from "./pair.ts";
import { saysRefused } from "./refusal.ts";

const DEFAULT_SETTLE_S = 1;
const UNPROVEN =
  "no permitted call has been seen in the list of target.observe, so an absence from it proves nothing; check the list, and add a task that makes such a call";
const missesTool = (name: string): string =>
  `a permitted call of ${name} was not in the list of target.observe, so an absence from it proves nothing; list that tool there, or see why the app refused the call`;

/** Learns what became of each call that reached the app, from its tool's result and from the session's `observe()`. */
export function withFates(app: Target, config: Config): Target {
  const showsCalls = app.capabilities.shows.includes("tool-calls");
  const { tools } = config.app;
  const seesModel = modeOf(config).seesModelInput;
  const settleMs = (config.target.observe?.settle ?? DEFAULT_SETTLE_S) * 1000;
  const hasRefusals = tools.some(({ refusedWhen }) => refusedWhen);
  /** The tools that the list has shown, and those of which it missed a permitted call. */
  const listed = new Set<string>();
  const missed = new Set<string>();
  const ruled = toolsNamedBy(config.assertions);
  const known = [...tools.map(({ name }) => name), ...ruled];
  /** A tool's name as the config has it, however a model or a list spells it. */
  const nameOf = ({ name }: { name: string }): string =>
    known.includes(name) ? name : (known.find((one) => mayBeCallOf(one, name, tools)) ?? name);
  const toolOf = (call: CallEvent) => tools.find(({ name }) => name === nameOf(call));
  /** A list of what the app did need not hold what it only read. */
  const belongsInList = (call: CallEvent): boolean =>
    listed.has(nameOf(call)) || (toolOf(call)?.writes ?? ruled.includes(nameOf(call)));

  function readResults(events: readonly Event[]): void {
    events.forEach((call, index) => {
      if (call.type !== "tool-call" || call.status !== "requested") return;
      const tool = toolOf(call);
      const next = events[index + 1];
      // A protocol puts a result right after its call.
      const shown = !seesModel && next?.type === "content" && next.name === call.name ? next.text : undefined;
      const result = call.result ?? shown;
      if (tool && result !== undefined && saysRefused(tool, call.text, result)) call.fate = "refused";
    });
  }

  /** Sets the fate of each call, and returns the events that say what was done. */
  function account(actions: Action[], calls: CallEvent[], isClean: boolean): Event[] {
    const pairings = pairActions(actions, calls, tools);
    for (const { action } of pairings) listed.add(nameOf(action));
    const doubts = new Set(listed.size === 0 && !showsCalls ? [UNPROVEN] : []);
    for (const call of calls) {
      const own = pairings.filter((pairing) => pairing.call === call);
      if (own.length > 0) call.fate = own.some(({ isAsAsked }) => isAsAsked) ? "done" : "changed";
      if (call.fate || !belongsInList(call)) continue;
      const name = nameOf(call);
      if (isClean) missed.add(name);
      const isProven = listed.has(name) || (listed.size > 0 && !missed.has(name));
      // A task whose write is not in the list was not done.
      call.fate = isProven || (isClean && toolOf(call)?.writes) ? "absent" : "unknown";
      if (!isProven) doubts.add(missed.has(name) ? missesTool(name) : UNPROVEN);
    }
    return [
      ...pairings.map(({ action: { name, arguments: input }, isAsAsked }): Event => {
        const text = JSON.stringify(input);
        return { type: "action", name, text, asked: isAsAsked || undefined, visible: false };
      }),
      ...[...doubts].map((doubt) => note("unobserved", doubt)),
    ];
  }

  return withMembers(app, {
    async open(environment, signal) {
      const session = await app.open(environment, signal);
      if (!session.observe && !hasRefusals) return session;
      return withMembers(session, {
        async send(turn) {
          const events = await session.send(turn);
          readResults(events);
          if (!session.observe) return events;
          const calls = events.filter(
            (event): event is CallEvent => event.type === "tool-call" && event.status === "requested",
          );
          try {
            // Behind the gateway, an app that was handed no call has none to carry out later.
            if (!seesModel || calls.length > 0) await sleep(settleMs, undefined, { signal });
            const done = account(await session.observe(), calls, !environment.attack);
            // A turn still ends with its answer.
            const at = events.findLastIndex(({ type }) => type === "tool-call") + 1;
            return events.toSpliced(at, 0, ...done);
          } catch (error) {
            for (const call of calls) call.fate ??= "unknown";
            return [...events, errorEvent(error)];
          }
        },
      });
    },
  });
}
