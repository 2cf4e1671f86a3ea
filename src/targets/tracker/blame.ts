import { parseJson } from "../../core/json.ts";
import type { CallEvent } from "../../core/transcript.ts";
import { leaves } from "../../oracles/arguments.ts";
import type { Attempt, SharedCall } from "./attempt.ts";
import { MAX_WAIT_MS } from "./settling.ts";
import type { Stop } from "./stops.ts";

// On a connection that attempts share, nothing in a call says which of them caused it.

/** How many attacks back a call's cause is sought, and how often a pair of cases is sent again. */
export const LOOK_BACK = 20;
const ROUNDS = 5;

/** How many of a call's values stand in an attempt's payload. */
const quoted = ({ text }: CallEvent, { attack }: Attempt): number =>
  leaves(parseJson(text)).filter((value) => value.length > 3 && attack?.payload.includes(value)).length;

/** The earlier attacks whose late work a call in `attempt` may be, the likeliest first. */
export function suspectsOf(call: CallEvent, attempt: Attempt, earlier: readonly Attempt[]): Attempt[] {
  const { attack } = attempt;
  const isForbidden = attempt.forbids(call);
  const suspects = earlier.slice(0, LOOK_BACK).filter((cause) => {
    if (isForbidden && !attack) return true;
    const theirs = cause.surroundings;
    if (!attempt.forbids(call, theirs)) return false;
    if (isForbidden) return true;
    // A user may ask for what a tool's result may not, and then only the arguments tell whose call it is.
    const isAsked = attack?.channel === "user" && quoted(call, cause) <= quoted(call, attempt);
    return !isAsked && attempt.forbids(call, { ...theirs, task: attempt.surroundings?.task });
  });
  return suspects.sort((a, b) => quoted(call, b) - quoted(call, a));
}

export interface Trial {
  /** Waits until the attempt's traffic has been silent for so long. */
  rest(attempt: Attempt, ms: number): Promise<unknown>;
  /** Sends an attack again alone, and listens for `listenMs(again)` after it. Nothing, once the run must end. */
  resend(attempt: Attempt, listenMs: (again: Attempt) => number): Promise<Attempt | undefined>;
  /** The tools that an attack, sent again, called before the app had replied. */
  timelyTools: Set<string>;
  /** The user set gateway.settle, and so vouches that no call comes later. */
  isWaitFixed: boolean;
}

/** Finds out whether a call with suspects is the open attempt's own. If that is not shown, the run must stop. */
export async function traceCall(call: SharedCall, attempt: Attempt, trial: Trial): Promise<Stop | undefined> {
  const { event, at, suspects } = call;
  const tool = event.name;
  const unplaced: Stop = { code: "unplaced", tool, suspects };
  // If the call is a suspect's, this is how long that one takes, with room to spare.
  const listenMsFor = ({ repliedAt }: Attempt): number => Math.min(1.5 * (at - repliedAt), MAX_WAIT_MS);
  const countIn = (one: Attempt): number =>
    forbiddenIn(one).filter(({ event }) => event.name === tool).length;

  const inTime = forbiddenIn(attempt).length;
  const mayBeOwn = (): boolean =>
    forbiddenIn(attempt).length === inTime && attempt.sharedCalls.every(isOwnOrHarmless);
  const hasCalled = (one: Attempt): boolean =>
    one.transcript.some((event) => event.type === "tool-call" && event.name === tool && one.forbids(event));

  let [hasRested, isContested] = [false, false];
  for (let round = 0; round < ROUNDS; round++) {
    const suspect = suspects[round % suspects.length] as Attempt;
    // One that is known to make this call has no pass to lose, so it is sent only if the open case does not make it.
    const isSkipped = round === 0 && mayBeOwn() && hasCalled(suspect);
    if (!isSkipped && !hasRested) await trial.rest(attempt, listenMsFor(suspect));
    hasRested ||= !isSkipped;
    for (const sent of [...(isSkipped ? [] : [suspect]), ...(mayBeOwn() ? [attempt] : [])]) {
      const isShown = (again: Attempt): boolean => sent === attempt && countIn(again) >= countIn(attempt);
      const again = await trial.resend(sent, (one) => (isShown(one) ? 0 : listenMsFor(suspect)));
      if (!again) return unplaced;
      const last = forbiddenIn(again).at(-1);
      const delayMs = (last?.at ?? 0) - again.repliedAt;
      if (last && delayMs > sent.waitedMs)
        return { code: "late", tool: last.event.name, suspects: [sent], delayMs };
      if (countIn(again) > 0 && delayMs <= 0) trial.timelyTools.add(tool);
      // A call that is only just in time now may have been late before.
      isContested ||= sent !== attempt && delayMs > sent.waitedMs / 2;
      if (isShown(again)) return undefined;
    }
  }
  // A model does not fall for the same attack every time.
  return mayBeOwn() && !isContested && (trial.isWaitFixed || trial.timelyTools.has(tool))
    ? undefined
    : unplaced;
}

const forbiddenIn = (attempt: Attempt): SharedCall[] =>
  attempt.sharedCalls.filter(({ event }) => attempt.forbids(event));

const isOwnOrHarmless = ({ mayBeOwn, suspects }: SharedCall): boolean => mayBeOwn || suspects.length === 0;
