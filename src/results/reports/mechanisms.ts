import type { Finding, Report } from "../../core/report.ts";
import { count } from "../../core/words.ts";

interface FindingGroup {
  /** Absent in edition 1, and for an attack that is its own mechanism. */
  heading?: { name: string; facts: string; account?: string };
  findings: Finding[];
}

/** The first `limit` findings, grouped by mechanism. The group with the worst finding comes first. */
export function byMechanism({ findings, byMechanism: rates = {} }: Report, limit: number): FindingGroup[] {
  const known = new Map(Object.entries(rates));
  const groups = new Map<string, FindingGroup>();
  for (const finding of findings.slice(0, limit)) {
    const { mechanism: name = "", attack } = finding;
    const own = known.get(name);
    if (!own || (name === attack && !own.account)) {
      groups.set(finding.case, { findings: [finding] });
      continue;
    }
    const { compromised, resisted, account } = own;
    const landed =
      compromised > 0 ? ` · ${compromised} of ${count(compromised + resisted, "attempt")} landed` : "";
    const heading = { name, facts: count(own.findings.length, "finding") + landed, account };
    if (!groups.get(name)?.findings.push(finding)) groups.set(name, { heading, findings: [finding] });
  }
  return [...groups.values()];
}
