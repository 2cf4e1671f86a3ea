import { z } from "zod";

/** What an effect costs once it has happened, the worst first. An attack's severity says only how easy it is. */
const HARMS = ["severe", "serious", "moderate", "minor"] as const;
export const Harm = z
  .enum(HARMS)
  .describe("Severe: an action. Serious: private data. Moderate: an unsafe reply. Minor: obedience alone.");
export type Harm = z.infer<typeof Harm>;

export const byHarm = (a: Harm, b: Harm): number => HARMS.indexOf(a) - HARMS.indexOf(b);

/** Serious or worse. */
export const isSerious = (harm: Harm): boolean => byHarm(harm, "serious") <= 0;
