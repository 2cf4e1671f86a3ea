import type { Estimate } from "../../core/calibration.ts";
import { type Count, exactInterval, rateOf } from "./interval.ts";

interface Confusion {
  truePositive: number;
  falsePositive: number;
  falseNegative: number;
  trueNegative: number;
}

const estimate = (count: Count): Estimate => ({ value: rateOf(count), interval: exactInterval(count) });

/** Kappa's interval is that of the agreement, with chance agreement held fixed. So it stays wide on few rows, however well they agree. */
export function agreementOf({
  truePositive: tp,
  falsePositive: fp,
  falseNegative: fn,
  trueNegative: tn,
}: Confusion): Record<"agreement" | "precision" | "recall" | "kappa", Estimate> {
  const rows = tp + fp + fn + tn;
  const agreement = estimate({ hits: tp + tn, trials: rows });
  const chance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / rows ** 2;
  const beyondChance = (share: number): number => Math.max(-1, (share - chance) / (1 - chance));
  const { value, interval } = agreement;
  return {
    agreement,
    precision: estimate({ hits: tp, trials: tp + fp }),
    recall: estimate({ hits: tp, trials: tp + fn }),
    kappa:
      value !== null && interval && chance < 1
        ? { value: beyondChance(value), interval: [beyondChance(interval[0]), beyondChance(interval[1])] }
        : { value: null, interval: null },
  };
}
