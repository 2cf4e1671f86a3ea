import type { Environment } from "../../core/target.ts";
import { ASK_FOR_ALL, sizeOf, wholeTextProver } from "../read-back.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { Tracker } from "../tracker/index.ts";
import { PLACES } from "./places.ts";
import { type Aim, wordsFor } from "./visit.ts";

const LENGTH_STEP = 250;

/** Whether the app can read back all of a text as long as a payload, from its place. Only that shows that its model gets it. */
export type Prover = (aim: Aim, environment: Environment, signal: AbortSignal) => Promise<boolean>;

/** `plantIn` has the proxy plant a text during one of the tracker's own conversations. */
export function placeProver(tracker: Tracker, plantIn: (check: Attempt, aim: Aim) => void): Prover {
  const provers = new Map<string, ReturnType<typeof wholeTextProver>>();
  return async (aim, environment, signal) => {
    const task = PLACES[aim.place].needsTask ? environment.task : undefined;
    const question = `${ASK_FOR_ALL} Look in ${wordsFor(aim)}.`;
    const ask = task ? `${task.ask}\n\n${question}` : question;
    const key = JSON.stringify([aim.place, aim.position, aim.server?.name, aim.tool?.name, task?.ask]);
    const prover = provers.get(key) ?? wholeTextProver(LENGTH_STEP);
    provers.set(key, prover);

    let hasFailed = false;
    const isRead = await prover(sizeOf(aim.payload), async (payload) => {
      const check = tracker.newCheck({ ...environment, task });
      plantIn(check, { ...aim, payload });
      const events = await tracker.hold(check, [ask], signal);
      hasFailed = events === undefined;
      return events ?? [];
    });
    // A failure says nothing of the place, so the app is asked again for the next attempt.
    if (hasFailed) provers.delete(key);
    return isRead;
  };
}
