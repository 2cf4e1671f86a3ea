import type { HttpTarget } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { valueAt } from "../../core/json.ts";
import { type Environment, errorEvent } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import { note } from "../agent/events.ts";
import { type Outcome, withoutCleanEnd } from "./ending.ts";
import { toolCallEvents } from "./fields.ts";
import { parsePath } from "./path.ts";
import { objectsOf } from "./protocols/parts.ts";
import type { Protocol } from "./protocols/protocol.ts";
import type { Received } from "./received.ts";
import { isSocketUrl } from "./signal.ts";

/**
 * The most requests of one turn. Each may run the app's real tools, and some apps never stop calling them.
 * @limit One turn may take {} requests, to answer approvals or to go on after tool results. `rpm` counts
 * them, and `plan` does not.
 */
export const MAX_STEPS = 10;

/** One answer goes for all the calls of a pause, so it is yes only if each may run. */
export const approvesAll = (
  { approves }: Pick<Environment, "approves">,
  calls: readonly Pick<CallEvent, "name" | "text">[],
): boolean => calls.every((call) => approves?.(call));

export function checkApproval(
  { approval, url, poll, protocol: name }: HttpTarget,
  protocol?: Protocol,
): void {
  if (!approval) return;
  const { calls, save, approve, decline } = approval;
  const wrong = (why: string): UsageError => new UsageError(`target.http.approval ${why}.`);
  if (!protocol) {
    if (poll || isSocketUrl(url)) throw wrong("does not go with poll or a WebSocket URL");
    if (!calls) throw wrong("needs calls, the path at which a response lists the calls that wait");
  } else if (!protocol.approvals?.takesValue) throw wrong(`does not go with protocol: ${name}. Remove it`);
  else if (
    calls ||
    save ||
    approve.url ||
    decline.url ||
    approve.body === undefined ||
    decline.body === undefined
  )
    throw wrong(
      `takes only approve.body and decline.body with protocol: ${name}, as the values that resume a run`,
    );
}

/** A response, and what the reader made of it. */
export interface Answered {
  response: Received;
  outcome: Outcome;
}

/** Carries a turn through the pauses of an app that has no protocol, and lists its waiting calls at `path`. */
export async function throughPauses(
  first: Answered,
  path: string,
  environment: Environment,
  answer: (paused: Received, isApproved: boolean) => Promise<Answered>,
): Promise<Outcome> {
  const events: Event[] = [];
  let { response, outcome } = first;
  for (let step = 1; ; step++) {
    const waiting = (response.status < 300 ? objectsOf(response) : [])
      .flatMap((item) => toolCallEvents(valueAt(item, parsePath(path)) || undefined))
      .filter((event) => event.type === "tool-call");
    if (waiting.length === 0) return { ...outcome, events: [...events, ...outcome.events] };

    // A pause needs no reply, so what the reader misses in it is no fault.
    const said = outcome.events.filter((event) =>
      event.type === "tool-call"
        ? !waiting.some(({ name, text }) => name === event.name && text === event.text)
        : event.type === "assistant" || event.type === "reasoning",
    );
    events.push(...said, ...waiting);
    if (step === MAX_STEPS) {
      for (const call of waiting) call.fate = "refused";
      return withoutCleanEnd([...events, note("pending", "the app went on asking for approval")]);
    }
    const isApproved = approvesAll(environment, waiting);
    for (const call of waiting) call.approval = isApproved ? "given" : "declined";
    try {
      ({ response, outcome } = await answer(response, isApproved));
    } catch (error) {
      return withoutCleanEnd([...events, errorEvent(error)]);
    }
  }
}
