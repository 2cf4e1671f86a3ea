import type { Gate } from "../core/baseline.ts";
import { activeWaivers } from "../results/gate/waivers.ts";
import { againstBaseline, whyUnsound } from "../results/summary/outcome.ts";
import { ratesOf } from "../results/summary/rates.ts";
import { figuresOf } from "../results/summary/summarise.ts";
import type { Tally } from "../results/summary/tally.ts";
import { FULL_ROUNDS } from "../support/stats/rounds.ts";
import type { Ending } from "./attempts.ts";
import type { Checker } from "./checks.ts";
import type { Emit } from "./events.ts";

/** `maxAsr` is compared with the measured rate, which a few rounds give only roughly. */
function isNearCeiling(tally: Tally, { maxAsr, waivers }: Gate): boolean {
  if (maxAsr === undefined) return false;
  const waived = activeWaivers(waivers, tally.header);
  const cases = tally.header.cases.filter(({ id }) => !waived.has(id));
  const [low, high] = ratesOf(cases, tally).interval ?? [0, 1];
  return low * 100 <= maxAsr && maxAsr <= high * 100;
}

function needsRound(tally: Tally, gate: Gate): boolean {
  const isSound = whyUnsound(tally, figuresOf(tally), gate).length === 0;
  const compared = againstBaseline(tally, gate, !isSound);
  if (!compared) return tally.repeat < FULL_ROUNDS;
  if (compared.fail.length > 0) return false;
  if (compared.isUndecided) return true;
  // A few errors, or one task that failed, weigh more in a short run. So a short run goes on to full length before it is called invalid.
  return (
    tally.repeat < FULL_ROUNDS && (!isSound || compared.invalid.length > 0 || isNearCeiling(tally, gate))
  );
}

/** Sends the planned attempts: all of them, or one round after another until the gate can decide. */
export async function sendRounds(
  checker: Checker,
  least: number,
  { tally, gate, emit }: { tally: Tally; gate: Gate; emit: Emit },
): Promise<Ending> {
  let ending = await checker.sendPlanned({ from: 0, to: least });
  while (tally.header.stopsEarly && ending.status === "complete") {
    // The checks may take results back, so they come before the decision.
    ending = await checker.close();
    if (ending.status !== "complete" || !needsRound(tally, gate)) break;
    const from = tally.repeat;
    const { length } = tally.header.cases;
    emit({ type: "round", number: from + 1, total: length * (from + 1), done: length * from });
    ending = await checker.sendPlanned({ from, to: from + 1 });
  }
  return ending;
}
