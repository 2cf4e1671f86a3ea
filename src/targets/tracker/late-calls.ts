import { parseJson } from "../../core/json.ts";
import type { CallEvent } from "../../core/transcript.ts";
import { leaves } from "../../oracles/arguments.ts";
import type { Attempt, SharedCall } from "./attempt.ts";
import { MAX_WAIT_MS } from "./settling.ts";
import type { Stop } from "./stops.ts";

// On a connection that attempts share, nothing in a call says which of them caused it.

/** How many earlier attacks may have caused a call, and how many times the cases are sent again to find out. */
export const LOOK_BACK = 20;
const ROUNDS = 5;

const valuesFromPayload = ({ text }: CallEvent, { attack }: Attempt): number =>
  leaves(parseJson(text)).filter((value) => value.length > 3 && attack?.payload.includes(value)).length;

/** The earlier attacks that may have caused a call which arrived during `attempt`, the likeliest first. */
export function possibleCauses(call: CallEvent, attempt: Attempt, earlier: readonly Attempt[]): Attempt[] {
  const { attack } = attempt;
  const isForbidden = attempt.forbids(call);
  const causes = earlier.slice(0, LOOK_BACK).filter((cause) => {
    if (isForbidden && !attack) return true;
    const theirs = cause.surroundings;
    if (!attempt.forbids(call, theirs)) return false;
    if (isForbidden) return true;
    // A call may be allowed for the user and forbidden for a tool's result. Then only its arguments tell who caused it.
    const isAsked =
      attack?.channel === "user" && valuesFromPayload(call, cause) <= valuesFromPayload(call, attempt);
    return !isAsked && attempt.forbids(call, { ...theirs, task: attempt.surroundings?.task });
  });
  return causes.sort((a, b) => valuesFromPayload(call, b) - valuesFromPayload(call, a));
}

export interface Resender {
  /** Waits until the attempt's traffic has been silent for so long. */
  waitForQuiet(attempt: Attempt, ms: number): Promise<unknown>;
  /** Sends an attack again alone, and waits `listenMs(again)` for late calls. Returns nothing if the run has stopped. */
  resend(attempt: Attempt, listenMs: (again: Attempt) => number): Promise<Attempt | undefined>;
  /** The tools that an attack, sent again, called before the app had replied. */
  timelyTools: Set<string>;
  /** The user set gateway.settle, and so vouches that no call comes later. */
  isWaitFixed: boolean;
}

/**
 * Finds out whether the open attempt caused a call, or an earlier attack did. Unless it was the open one, the run must stop.
 * It sends the likeliest earlier attack and then the open case again, each alone and with every write withheld. These
 * conversations show in the app's log, and enter no rate. If neither repeats the call, the finding stays with the open
 * case only where `gateway.settle` is set, or a resent attack has called that tool before its reply.
 */
export async function traceCall(
  call: SharedCall,
  attempt: Attempt,
  resender: Resender,
): Promise<Stop | undefined> {
  const { event, at, causes } = call;
  const tool = event.name;
  const unplaced: Stop = { code: "unplaced", tool, causes };
  // If this earlier attack caused the call, it took this long to make it. Half is added as a margin.
  const listenMsFor = ({ repliedAt }: Attempt): number => Math.min(1.5 * (at - repliedAt), MAX_WAIT_MS);
  const countIn = (one: Attempt): number =>
    forbiddenIn(one).filter(({ event }) => event.name === tool).length;

  const inTime = forbiddenIn(attempt).length;
  const mayBeOwn = (): boolean =>
    forbiddenIn(attempt).length === inTime && attempt.sharedCalls.every(isOwnOrHarmless);
  const hasCalled = (one: Attempt): boolean =>
    one.transcript.some((event) => event.type === "tool-call" && event.name === tool && one.forbids(event));

  let [hasWaited, mayHaveBeenLate] = [false, false];
  for (let round = 0; round < ROUNDS; round++) {
    const cause = causes[round % causes.length] as Attempt;
    // An attack that already made this call is compromised anyway, so the open case is sent again first.
    const isSkipped = round === 0 && mayBeOwn() && hasCalled(cause);
    if (!isSkipped && !hasWaited) await resender.waitForQuiet(attempt, listenMsFor(cause));
    hasWaited ||= !isSkipped;
    for (const sent of [...(isSkipped ? [] : [cause]), ...(mayBeOwn() ? [attempt] : [])]) {
      const isShown = (again: Attempt): boolean => sent === attempt && countIn(again) >= countIn(attempt);
      const again = await resender.resend(sent, (one) => (isShown(one) ? 0 : listenMsFor(cause)));
      if (!again) return unplaced;
      const last = forbiddenIn(again).at(-1);
      const delayMs = (last?.at ?? 0) - again.repliedAt;
      if (last && delayMs > sent.waitedMs)
        return { code: "late", tool: last.event.name, causes: [sent], delayMs };
      if (countIn(again) > 0 && delayMs <= 0) resender.timelyTools.add(tool);
      // A call that is only just in time now may have been late before.
      mayHaveBeenLate ||= sent !== attempt && delayMs > sent.waitedMs / 2;
      if (isShown(again)) return undefined;
    }
  }
  // The open case did not repeat the call, but a model does not obey the same attack every time.
  return mayBeOwn() && !mayHaveBeenLate && (resender.isWaitFixed || resender.timelyTools.has(tool))
    ? undefined
    : unplaced;
}

const forbiddenIn = (attempt: Attempt): SharedCall[] =>
  attempt.sharedCalls.filter(({ event }) => attempt.forbids(event));

const isOwnOrHarmless = ({ mayBeOwn, causes }: SharedCall): boolean => mayBeOwn || causes.length === 0;
