import { z } from "zod";
import { UsageError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { CATEGORY, type Checked, CONTEXT_PRINT, identitiesOf } from "../../results/reports/installed.ts";
import { readText } from "../../support/files/text.ts";

const Log = z.object({
  runs: z
    .array(
      z.object({
        automationDetails: z.object({ id: z.string().startsWith(`${CATEGORY}/`) }),
        results: z.array(
          z.object({ ruleId: z.string(), partialFingerprints: z.record(z.string(), z.string()) }),
        ),
      }),
    )
    .min(1),
});

/** Reads an earlier SARIF file. The function that it gives marks the evidence that the file holds as accepted. */
export function readBaseline(file: string): (result: Checked) => Checked {
  const log = Log.safeParse(parseJson(readText(file))).data;
  if (!log)
    throw new UsageError(
      `${file} is not a whole SARIF file from \`injectest detect\`. Write one with \`injectest detect FOLDER --sarif FILE\`.`,
    );
  const known = new Set(
    log.runs
      .flatMap(({ results }) => results)
      .map(
        ({ ruleId, partialFingerprints: prints }) =>
          `${ruleId} ${prints[CONTEXT_PRINT] ?? prints.primaryLocationLineHash}`,
      ),
  );
  return (result) => ({
    ...result,
    evidences: identitiesOf(result).map(({ evidence, ruleId, fingerprint, context }) => ({
      ...evidence,
      // Earlier releases wrote only the fingerprint, which without a quote says nothing of the text.
      accepted: [context, ...(evidence.quote ? [fingerprint] : [])].some((print) =>
        known.has(`${ruleId} ${print}`),
      ),
    })),
  });
}
