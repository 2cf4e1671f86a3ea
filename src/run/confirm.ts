import type { Gate } from "../core/baseline.ts";
import { againstBaseline } from "../results/summary/outcome.ts";
import { confirmationsAfter } from "../support/stats/gate.ts";
import { type Ending, type RunContext, runKeys } from "./attempts.ts";
import { type Key, variantOf } from "./keys.ts";

/** Once the gate fails anyway, confirming every new hole would only cost calls. */
const ENOUGH_WHEN_FAILED = 5;
/** Room for a few confirmations that cannot be scored. */
export const confirmationTries = (rounds?: number): number => confirmationsAfter(rounds) + 5;

/** Sends more attempts of each case that looks like a new hole, until one is resisted or ten have landed. */
export async function confirmHoles(work: RunContext, gate: Gate): Promise<Ending> {
  const { tally, cases, config } = work;
  const compared = againstBaseline(tally, gate, false);
  let ending: Ending = { status: "complete" };
  // A shard cannot know what the gate will decide on the whole run, so it confirms all that it suspects.
  const isWhole = !tally.header.shard;
  if (!compared || (isWhole && compared.invalid.length > 0)) return ending;
  const hasFailed = isWhole && compared.fail.length > 0;
  const ids = new Set(compared.comparison.suspects.slice(0, hasFailed ? ENOUGH_WHEN_FAILED : undefined));
  const suspects = cases.filter(({ id }) => ids.has(id));
  const rounds = tally.header.stopsEarly && tally.repeat;
  const first = Math.max(config.repeat, tally.repeat);

  function* round(): Generator<Key> {
    for (const item of suspects) {
      const { hits = 0, trials = 0, sent = 0 } = tally.confirmations.get(item.id) ?? {};
      if (hits < trials || hits >= confirmationsAfter(rounds)) continue;
      yield { variant: variantOf(config), case: item.id, repeat: first + sent, confirms: true };
    }
  }
  for (let tries = 0; tries < confirmationTries(rounds) && ending.status === "complete"; tries++) {
    ending = await runKeys(round(), work);
  }
  return ending;
}
