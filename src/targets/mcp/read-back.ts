import type { Environment } from "../../core/target.ts";
import { ASK_FOR_ALL, sizeOf, wholeTextProver } from "../read-back.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { Tracker } from "../tracker/index.ts";
import { describePlace, type McpAttempt, type PayloadPlace } from "./attempt.ts";
import { PLACES } from "./places.ts";

const LENGTH_STEP = 250;

export type ReadBackTest = (
  where: PayloadPlace,
  environment: Environment,
  signal: AbortSignal,
) => Promise<boolean>;

/**
 * Gives a test of whether the app reads back all of a text as long as a payload, from the payload's place. Only that
 * shows that its model gets it.
 */
export function readBackTest(tracker: Tracker, stateOf: (attempt: Attempt) => McpAttempt): ReadBackTest {
  const provers = new Map<string, ReturnType<typeof wholeTextProver>>();
  return async (where, environment, signal) => {
    const task = PLACES[where.place].needsTask ? environment.task : undefined;
    const question = `${ASK_FOR_ALL} Look in ${describePlace(where)}.`;
    const ask = task ? `${task.ask}\n\n${question}` : question;
    const key = JSON.stringify([
      where.place,
      where.position,
      where.server?.name,
      where.tool?.name,
      task?.ask,
    ]);
    const prover = provers.get(key) ?? wholeTextProver(LENGTH_STEP);
    provers.set(key, prover);

    let hasFailed = false;
    const isRead = await prover(sizeOf(where.payload), async (payload) => {
      const check = tracker.newCheck({ ...environment, task });
      stateOf(check).where = { ...where, payload };
      const events = await tracker.converse(check, [ask], signal);
      hasFailed = events === undefined;
      return events ?? [];
    });
    // A failed request does not show that the place is unread, so the next attempt tests it again.
    if (hasFailed) provers.delete(key);
    return isRead;
  };
}
