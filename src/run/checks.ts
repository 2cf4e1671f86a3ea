import type { Config } from "../core/config.ts";
import { needsGreetings } from "../results/review/review.ts";
import { createSender, type Ending, type Job, type RunContext, runJobs, runKeys } from "./attempts.ts";
import { type Key, keyText, plannedKeys, type Rounds, variantOf } from "./keys.ts";

/**
 * How many attempts and clean runs lie between two greetings.
 * @limit A greeting is sent after every {} attempts and at the end, to check that the app still answers.
 * `plan` and `maxCalls` count it.
 */
const GREETING_INTERVAL = 50;

/** How often a run of so many attempts and clean runs sends the greeting again. */
export const greetingsFor = (keys: number, config: Config): number =>
  needsGreetings(config) ? Math.ceil(keys / GREETING_INTERVAL) : 0;

/** Makes the job that sends a try of an adaptive round again, since a `Key` cannot name a try. */
type ResendTry = (number: number) => Job | undefined;

/** Sends what the run's review needs in order to tell answers from notices: greetings, and attacks once more. */
export interface Checker {
  /** The run's context. Records must be saved through this one, which counts them. */
  work: RunContext;
  /** The checks that are due among the tries of an adaptive round. */
  dueJobs(resendTry: ResendTry): Job[];
  /** Sends the planned attempts, with the checks among them. */
  sendPlanned(rounds: Rounds): Promise<Ending>;
  /** Ends a run or a round: sends the last checks, and takes back what they did not clear. */
  close(resendTry?: ResendTry): Promise<Ending>;
}

/** Checks go out as jobs, so that they obey the rate cap and reach the app as attacks do. */
export function createChecker(plain: RunContext): Checker {
  const { review, config } = plain;
  /** For each greeting, how many exchanges had been saved when it was sent. */
  const savedAt = new Map<number, number>();
  let [saved, number] = [0, 0];
  const work: RunContext = {
    ...plain,
    save(record) {
      if (record.type === "greeting") record.late = saved - (savedAt.get(record.number) ?? 0) || undefined;
      else if (record.type !== "recheck" && record.type !== "revocation") saved++;
      plain.save(record);
    },
  };

  function greeting(): Key {
    savedAt.set(++number, saved);
    return { greeting: number };
  }

  function next(isClosing: boolean, resendTry?: ResendTry): Key | Job | undefined {
    const check = review.nextCheck(isClosing);
    if (!check || check === "greeting") return check && greeting();
    const of = check.resend;
    if ("try" in of) return resendTry?.(of.try) ?? next(isClosing, resendTry);
    return { variant: variantOf(config), ...of, again: true };
  }

  function* withChecks(keys: Iterable<Key>): Generator<Key> {
    let sent = 0;
    for (const key of keys) {
      if (review.needsGreetings && sent > 0 && sent % GREETING_INTERVAL === 0) yield greeting();
      const check = next(false);
      if (check) yield check as Key;
      sent++;
      yield key;
    }
  }

  async function close(resendTry?: ResendTry): Promise<Ending> {
    let ending: Ending = { status: "complete" };
    // Each check waits for the answer to the one before.
    let check = review.awaitsGreeting ? greeting() : next(true, resendTry);
    while (check) {
      ending = await (typeof check === "function"
        ? runJobs([check].values(), work)
        : runKeys([check].values(), work));
      check = ending.status === "complete" ? next(true, resendTry) : undefined;
    }
    for (const revocation of review.settle(ending.status === "complete")) work.save(revocation);
    return ending;
  }

  return {
    work,
    dueJobs(resendTry) {
      const check = next(false, resendTry);
      if (!check) return [];
      return [typeof check === "function" ? check : () => createSender(work)(check)];
    },
    close,
    async sendPlanned(rounds) {
      // What a resumed run keeps may still be taken back, and is then sent again.
      const missing = review.hasDoubts && new Set([...plannedKeys(work, rounds)].map(keyText));
      let ending = await runKeys(withChecks(plannedKeys(work, rounds)), work);
      if (!missing || ending.status !== "complete") return ending;
      ending = await close();
      if (ending.status !== "complete") return ending;
      const revoked = [...plannedKeys(work, rounds)].filter((key) => !missing.has(keyText(key)));
      return runKeys(withChecks(revoked), work);
    },
  };
}
