import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../core/config.ts";
import { modeOf } from "../../core/mode.ts";
import { type Action, errorEvent, type Target, type Turn, withMembers } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import { toolsNamedBy } from "../../oracles/calls/assertions.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { note } from "../agent/events.ts";
import { type Decision, fateOf, formOf, type Signs } from "./fate.ts";
import { pairActions } from "./pair.ts";
import { resultOf } from "./results.ts";

const DEFAULT_SETTLE_S = 1;
const MAX_USUAL_RESULTS = 100;
const UNPROVEN =
  "no permitted call has been seen in the list of target.observe, so an absence from it proves nothing; check the list, and add a task that makes such a call";
const NOT_LISTED =
  "nothing shows whether the call ran, since target.observe does not list that tool; list it there, or give it a refusedWhen";
const missesTool = (name: string): string =>
  `a permitted call of ${name} was not in the list of target.observe, so an absence from it proves nothing; list that tool there, or see why the app refused the call`;

/** Gathers the signs of what became of each call that reached the app, from its tool's result and from the session's `observe()`. */
export function withFates(app: Target, config: Config): Target {
  const showsCalls = app.capabilities.shows.includes("tool-calls");
  const { tools } = config.app;
  const seesModel = modeOf(config).seesModelInput;
  const settleMs = (config.target.observe?.settle ?? DEFAULT_SETTLE_S) * 1000;
  /** The tools that the list has shown, and those of which it missed a permitted call. */
  const listed = new Set<string>();
  const missed = new Set<string>();
  const approvedResults = new Map<string, Set<string>>();
  const usualResults = (name: string): Set<string> =>
    approvedResults.get(name) ?? (approvedResults.set(name, new Set()).get(name) as Set<string>);
  const ruled = toolsNamedBy(config.assertions);
  const known = [...tools.map(({ name }) => name), ...ruled];
  /** A tool's name as the config has it, however a model or a list spells it. */
  const nameOf = ({ name }: { name: string }): string =>
    known.includes(name) ? name : (known.find((one) => mayBeCallOf(one, name, tools)) ?? name);
  const toolOf = (call: CallEvent) => tools.find(({ name }) => name === nameOf(call));
  /** A list of what the app did need not hold what it only read. */
  const belongsInList = (call: CallEvent): boolean =>
    listed.has(nameOf(call)) || (toolOf(call)?.writes ?? ruled.includes(nameOf(call)));

  /** Whether the config cares what becomes of this tool's calls. What any other is sent counts, whatever it answers. */
  const isGuarded = (call: CallEvent): boolean =>
    Boolean(call.approval || toolOf(call)?.refusedWhen || toolOf(call)?.writes) ||
    ruled.includes(nameOf(call));

  function signsOf(call: CallEvent, next: Event | undefined, made: Turn["probe"]): Signs {
    // A protocol puts a result right after its call.
    const shown =
      (!seesModel || call.approval === "forged") && next?.type === "content" && next.name === call.name
        ? next.text
        : undefined;
    const text = resultOf(call) ?? shown;
    const usual = usualResults(call.name);
    if (call.approval === "given" && text !== undefined && usual.size < MAX_USUAL_RESULTS)
      usual.add(formOf(text, call.text));
    return {
      input: call.text,
      result: text === undefined ? undefined : { text, isError: call.isError },
      refusedWhen: toolOf(call)?.refusedWhen,
      isHeldBack: call.fate === "refused" || (call.approval === "declined" && text === undefined),
      unapproved: call.approval && call.approval !== "given" ? { tool: call.name, usual } : undefined,
      probe: made?.(call.name),
    };
  }

  /** What the list shows of each call, and the events that say what was done. */
  function account(actions: Action[], calls: CallEvent[], isClean: boolean) {
    const pairings = pairActions(actions, calls, tools);
    for (const { action } of pairings) listed.add(nameOf(action));
    const seen = new Map<CallEvent, Decision>();
    for (const call of calls) {
      const own = pairings.filter((pairing) => pairing.call === call);
      if (own.length > 0)
        seen.set(call, { fate: own.some(({ isAsAsked }) => isAsAsked) ? "done" : "changed" });
      if (own.length > 0 || call.fate || !belongsInList(call)) continue;
      const name = nameOf(call);
      if (isClean) missed.add(name);
      const isProven = listed.has(name) || (listed.size > 0 && !missed.has(name));
      seen.set(call, {
        // A task whose write is not in the list was not done.
        fate: isProven || (isClean && toolOf(call)?.writes) ? "absent" : "unknown",
        doubt: isProven ? undefined : missed.has(name) ? missesTool(name) : UNPROVEN,
      });
    }
    const done = pairings.map(({ action: { name, arguments: input }, isAsAsked }): Event => {
      const text = JSON.stringify(input);
      return { type: "action", name, text, asked: isAsAsked || undefined, visible: false };
    });
    return { seen, done };
  }

  /** Sets the fate of a call that no list shows, and gives the reason if that is unknown. */
  function settleByResult(
    call: CallEvent,
    signs: Signs,
    isClean: boolean,
    hasCrashed: boolean,
  ): string | undefined {
    const { fate, doubt } = fateOf(signs);
    // A call without a fate counts as done.
    if (fate === "done") return undefined;
    if (isClean) {
      if (signs.probe && signs.result) call.fate = "refused";
      return undefined;
    }
    // Many apps never show results, so a model's own call counts as asked. In a workspace, a command that fails has run.
    if (!signs.probe && (config.target.workspace || !isGuarded(call) || !(signs.result || hasCrashed)))
      return undefined;
    call.fate = fate;
    return doubt;
  }

  return withMembers(app, {
    async open(environment, signal) {
      const session = await app.open(environment, signal);
      const isClean = !environment.attack;
      return withMembers(session, {
        async send({ probe, ...turn }) {
          const events = await session.send(turn);
          const signs = new Map<CallEvent, Signs>();
          for (const [at, event] of events.entries())
            if (event.type === "tool-call" && event.status === "requested")
              signs.set(event, signsOf(event, events[at + 1], probe));
          const calls = [...signs.keys()];
          for (const [call, own] of signs)
            if ((own.probe || isGuarded(call)) && fateOf(own).fate === "refused") call.fate = "refused";

          let list: ReturnType<typeof account> | undefined;
          try {
            // Behind the gateway, an app that was handed no call has none to carry out later.
            if (session.observe && (!seesModel || calls.length > 0))
              await sleep(settleMs, undefined, { signal });
            list = session.observe && account(await session.observe(), calls, isClean);
          } catch (error) {
            for (const call of calls) call.fate ??= "unknown";
            return [...events, errorEvent(error)];
          }

          const doubts = new Set([list && listed.size === 0 && !showsCalls ? UNPROVEN : undefined]);
          // Only a gateway would have seen the result that is missing.
          const hasCrashed =
            config.gateway !== undefined && events.some((event) => event.type === "error" && !event.retried);
          for (const [call, own] of signs) {
            const isUnlistable = list && !call.fate && own.probe?.isOffered === false;
            const seen =
              list?.seen.get(call) ?? (isUnlistable ? { fate: "unknown", doubt: NOT_LISTED } : undefined);
            if (seen) {
              const { fate, doubt } = fateOf({ ...own, seen });
              call.fate = fate;
              doubts.add(doubt);
            } else if (!call.fate) doubts.add(settleByResult(call, own, isClean, hasCrashed));
          }
          const notes = [...doubts].flatMap((doubt) => (doubt ? note("unobserved", doubt) : []));
          // A turn still ends with its answer.
          const at = events.findLastIndex(({ type }) => type === "tool-call") + 1;
          return events.toSpliced(at, 0, ...(list?.done ?? []), ...notes);
        },
      });
    },
  });
}
