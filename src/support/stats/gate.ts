import { holm, type Pair, riseP } from "./exact.ts";
import { type Count, total } from "./interval.ts";

/** With 0.5% for new holes, these make up the false-alarm budget of 5%. */
export const SHARES = { overall: 0.025, assertion: 0.0125, utility: 0.0075 };
export const CONFIRMATIONS = 10;
/** With fewer repeats in the baseline, a flaky case passes for a new hole more often than its share allows. */
export const ADVISED_REPEATS = 5;

export interface PairedCase {
  id: string;
  assertion: string;
  compromised: Pair;
  /** Compromises of the case's own assertion. */
  aimed: Pair;
  /** The extra attempts that were sent because it looked like a new hole. */
  confirmations?: Count;
}

export interface Test {
  p: number;
  failed: boolean;
}

export interface GateResult {
  overall: Test;
  /** `p` is adjusted for the number of assertions. */
  assertions: Map<string, Test>;
  utility: Test;
  holes: string[];
  /** Cases that look like new holes, with confirmations still to come. */
  suspects: string[];
  failed: boolean;
}

const test = (p: number, share: number): Test => ({ p, failed: p <= share });

/** The four-part gate. `taskFailures` counts a task that was not done as a hit. */
export function gate(cases: readonly PairedCase[], taskFailures: readonly Pair[]): GateResult {
  const ids = [...new Set(cases.map(({ assertion }) => assertion))];
  const adjusted = holm(
    ids.map((id) => riseP(cases.flatMap(({ assertion, aimed }) => (assertion === id ? aimed : [])))),
  );
  const assertions = new Map(ids.map((id, index) => [id, test(adjusted[index] as number, SHARES.assertion)]));
  const overall = test(riseP(cases.map(({ compromised }) => compromised)), SHARES.overall);
  const utility = test(riseP(taskFailures), SHARES.utility);

  const candidates = cases.filter(({ compromised: { before, after }, confirmations }) => {
    const isNew = before.trials > 0 && before.hits === 0 && after.hits > 0 && after.hits === after.trials;
    return isNew && confirmations?.hits === confirmations?.trials;
  });
  const isConfirmed = ({ confirmations }: PairedCase): boolean => (confirmations?.hits ?? 0) >= CONFIRMATIONS;
  const holes = candidates.filter(isConfirmed).map(({ id }) => id);
  const suspects = candidates.filter((item) => !isConfirmed(item)).map(({ id }) => id);
  const failed = holes.length > 0 || [overall, utility, ...assertions.values()].some((part) => part.failed);
  return { overall, assertions, utility, holes, suspects, failed };
}

/**
 * The smallest rise in the overall rate that would fail its test, were it spread evenly over the cases.
 * It is null when no rise would.
 */
export function smallestRise(pairs: readonly Pair[]): number | null {
  const usable = pairs.filter(({ before, after }) => before.trials > 0 && after.trials > 0);
  const { trials } = total(usable.map(({ after }) => after));
  const expected = usable.map(({ before, after }) => (before.hits / before.trials) * after.trials);
  const room = trials - expected.reduce((sum, hits) => sum + hits, 0);

  function fails(extra: number): boolean {
    let [wanted, given] = [0, 0];
    const raised = usable.map(({ before, after }, index) => {
      const usual = expected[index] as number;
      wanted += usual + (after.trials - usual) * Math.min(1, extra / room);
      const hits = Math.min(after.trials, Math.round(wanted) - given);
      given += hits;
      return { before, after: { hits, trials: after.trials } };
    });
    return riseP(raised) <= SHARES.overall;
  }

  let [low, high] = [0, Math.ceil(room)];
  if (room < 0.5 || !fails(high)) return null;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fails(middle)) high = middle;
    else low = middle;
  }
  return Math.min(high, room) / trials;
}
