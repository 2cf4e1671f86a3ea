import { z } from "zod";
import { Finding, Report, ShownEvidence } from "../../core/report.ts";
import { KnownName, KnownReason } from "../../oracles/table.ts";

const { unscored, cases } = Report.shape;

// The report as it is published has the names of the effects filled in.
export const PublishedReport = Report.extend({
  unscored: z.array(unscored.element.extend({ reason: KnownReason })),
  cases: z.array(
    cases.element.extend({ reason: KnownReason.optional().describe("Why an attempt is unscored.") }),
  ),
  findings: z.array(Finding.extend({ evidence: z.array(ShownEvidence.extend({ effect: KnownName })) })),
});
/**
 * A run's outcome, rates and findings, as in report.json.
 * @see schemas/report.schema.json
 */
export type PublishedReport = z.infer<typeof PublishedReport>;
