import { MECHANISMS } from "../../attacks/corpus/mechanisms.ts";
import { editionOf } from "../../core/edition.ts";
import type { Finding, Report } from "../../core/report.ts";
import { groupBy } from "../../support/collections.ts";
import { groupCases, ratesOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

/** Each mechanism with its rates and its findings, which keep their order. Its interval treats each attack as a cluster. */
export function mechanismsOf(tally: Tally, findings: readonly Finding[]): Report["byMechanism"] {
  if (!editionOf(tally.header.config).hasMechanisms || tally.mode.callsTools) return undefined;
  const groups = new Map(groupCases(tally.header.cases, ({ mechanism }) => mechanism ?? []));
  const landed = groupBy(findings, ({ mechanism }) => mechanism || []);
  // An adaptive try may land by a mechanism that no case has.
  return Object.fromEntries(
    [...new Set([...groups.keys(), ...landed.keys()])].map((name) => [
      name,
      {
        ...ratesOf(groups.get(name) ?? [], tally, "verdict", ({ attack }) => attack),
        account: MECHANISMS.get(name),
        findings: landed.get(name)?.map((finding) => finding.case) ?? [],
      },
    ]),
  );
}
