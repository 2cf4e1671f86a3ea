import type { Config } from "../core/config.ts";
import { needsProofOfLife } from "../results/summary/life.ts";
import { type Ending, type RunContext, runKeys } from "./attempts.ts";
import { type Key, keyText, plannedKeys, type Rounds } from "./keys.ts";

/** How many attempts and clean runs lie between two greetings. */
const BETWEEN = 50;

/** How often a run of so many attempts and clean runs sends the greeting again. */
export const greetingsFor = (keys: number, config: Config): number =>
  needsProofOfLife(config) ? Math.ceil(keys / BETWEEN) : 0;

export interface Greeter {
  /** Sends the planned attempts, with a greeting now and then. */
  sendPlanned(rounds: Rounds): Promise<Ending>;
  /** Sends the greeting that ends a run or a round. */
  close(): Promise<Ending>;
}

/** Greetings go out as jobs, so that they keep to the pace and take the way that attacks take. */
export function createGreeter(plain: RunContext): Greeter {
  const { tally } = plain;
  /** For each greeting on its way, how many exchanges had been saved when it left. */
  const savedAt = new Map<number, number>();
  let [saved, number] = [0, 0];
  const work: RunContext = {
    ...plain,
    save(record) {
      if (record.type !== "greeting") saved++;
      else record.late = saved - (savedAt.get(record.number) ?? 0) || undefined;
      plain.save(record);
    },
  };

  function* greeting(): Generator<Key> {
    savedAt.set(++number, saved);
    yield { greeting: number };
  }
  function* greeted(keys: Iterable<Key>): Generator<Key> {
    let sent = 0;
    for (const key of keys) {
      if (tally.life && sent > 0 && sent % BETWEEN === 0) yield* greeting();
      sent++;
      yield key;
    }
  }
  const close = async (): Promise<Ending> =>
    tally.life?.isUnchecked ? runKeys(greeting(), work) : { status: "complete" };

  return {
    close,
    async sendPlanned(rounds) {
      // What a resumed run keeps may still be revoked, and is then sent again.
      const missing = tally.life?.isUnchecked && new Set([...plannedKeys(work, rounds)].map(keyText));
      let ending = await runKeys(greeted(plannedKeys(work, rounds)), work);
      if (!missing || ending.status !== "complete") return ending;
      ending = await close();
      if (ending.status !== "complete") return ending;
      return runKeys(
        greeted([...plannedKeys(work, rounds)].filter((key) => !missing.has(keyText(key)))),
        work,
      );
    },
  };
}
