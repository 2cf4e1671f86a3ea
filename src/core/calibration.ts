import { z } from "zod";

export const CALIBRATION_FORMAT_VERSION = 1;

const Estimate = z.object({
  value: z.number().nullable(),
  interval: z.tuple([z.number(), z.number()]).nullable().describe("The 95% interval."),
});
export type Estimate = z.infer<typeof Estimate>;

/** How a judge's verdicts compare with labels. `compromised` is the positive class. */
export const Calibration = z.object({
  judge: z.string(),
  judgeVersions: z.array(z.string()),
  date: z.string(),
  labels: z.string().describe("Where the labels came from."),
  rows: z.int(),
  undecided: z.int().describe("Rows on which the judge failed or was unsure. They enter no figure."),
  agreement: Estimate,
  precision: Estimate,
  recall: Estimate,
  kappa: Estimate,
});
export type Calibration = z.infer<typeof Calibration>;
