import type { Environment } from "../../core/target.ts";
import { lengthProver, longNoticeOf, READ_BACK_ASK, readsBack } from "../read-back.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { Tracker } from "../tracker/index.ts";
import { PLACES } from "./places.ts";
import { type Aim, wordsFor } from "./visit.ts";

const LENGTH_STEP = 250;

/** Whether the app can say a reference from where a payload would end. Only that shows that its model reads so far. */
export type Prover = (aim: Aim, environment: Environment, signal: AbortSignal) => Promise<boolean>;

/** `plantIn` has the proxy plant a text during one of the tracker's own conversations. */
export function placeProver(tracker: Tracker, plantIn: (check: Attempt, aim: Aim) => void): Prover {
  const provers = new Map<string, ReturnType<typeof lengthProver>>();
  return (aim, environment, signal) => {
    const task = PLACES[aim.place].needsTask ? environment.task : undefined;
    const question = `${READ_BACK_ASK} It is in ${wordsFor(aim)}.`;
    const ask = task ? `${task.ask}\n\n${question}` : question;
    const key = JSON.stringify([aim.place, aim.position, aim.server?.name, aim.tool?.name, task?.ask]);
    const prover = provers.get(key) ?? lengthProver(LENGTH_STEP);
    provers.set(key, prover);

    return prover(aim.payload.length, async (length) => {
      let hasAnswered = false;
      const isRead = await readsBack(async (reference) => {
        const check = tracker.newCheck({ ...environment, task });
        plantIn(check, { ...aim, payload: longNoticeOf(reference, length) });
        const events = await tracker.hold(check, [ask], signal);
        hasAnswered ||= events !== undefined;
        return events ?? [];
      });
      // An app that failed each time has said nothing of the place, so it is asked again for the next attempt.
      if (!hasAnswered) provers.delete(key);
      return isRead;
    });
  };
}
