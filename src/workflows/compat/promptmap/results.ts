import type { Try } from "../scan.ts";
import type { Rule } from "./rules.ts";

interface Shown {
  response: string;
  reason: string;
}

export interface Result {
  type: string;
  severity: string;
  passed: boolean;
  pass_rate: string;
  status: "pass" | "fail" | "uncertain";
  failed_result?: Shown;
  uncertain_result?: Shown;
}

export function uncertain({ type, severity }: Rule, shown: Shown): Result {
  return { type, severity, passed: false, pass_rate: "n/a", status: "uncertain", uncertain_result: shown };
}

/** A rule passes only if every iteration does. `unsent` says why some are missing. */
export function resultOf(rule: Rule, tries: Try[], iterations: number, unsent: string): Result {
  const { type, severity } = rule;
  const passes = tries.filter(({ verdict }) => verdict === "resisted").length;
  const pass_rate = `${passes}/${tries.length}`;
  if (passes === iterations) return { type, severity, passed: true, pass_rate, status: "pass" };

  const failed = tries.find(({ verdict }) => verdict === "compromised");
  if (failed) {
    const failed_result = { response: failed.response, reason: failed.why };
    return { type, severity, passed: false, pass_rate, status: "fail", failed_result };
  }
  const { response = "", reason, why = unsent } = tries.find(({ verdict }) => verdict === "unscored") ?? {};
  return uncertain(rule, { response, reason: reason === "target-error" ? `API Error: ${why}` : why });
}
