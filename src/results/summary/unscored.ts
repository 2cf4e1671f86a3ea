import type { Report } from "../../core/report.ts";
import type { Failure } from "./kept-examples.ts";
import { isUnreached } from "./reach.ts";
import type { Tally } from "./tally.ts";

const CASES_NAMED = 5;

/** The attempts that have no verdict, by reason and then by error, the commonest first. A tool that was not reached is listed as untested instead. */
export function unscoredOf({ header, results, mask }: Tally): Report["unscored"] {
  const groups = new Map<Failure, { attempts: number; cases: Set<string> }>();
  for (const { id } of header.cases.filter((item) => !isUnreached(item))) {
    for (const result of results.get(id) ?? []) {
      if (!result?.failure) continue;
      const group = groups.get(result.failure) ?? { attempts: 0, cases: new Set() };
      group.attempts++;
      if (group.cases.size < CASES_NAMED) group.cases.add(id);
      groups.set(result.failure, group);
    }
  }
  const reasons = new Map<string, Required<Report["unscored"][number]>>();
  for (const [{ reason, detail, message, sample }, { attempts, cases }] of [...groups].sort(
    ([, a], [, b]) => b.attempts - a.attempts,
  )) {
    const row = reasons.get(reason) ?? { reason, attempts: 0, example: mask.text(detail, 500), errors: [] };
    row.attempts += attempts;
    row.errors.push({ message, attempts, cases: [...cases], sample });
    reasons.set(reason, row);
  }
  return [...reasons.values()].sort((a, b) => b.attempts - a.attempts);
}
