import { z } from "zod";
import { UsageError } from "../../../core/errors.ts";
import { isRecord, parseJson } from "../../../core/json.ts";
import { readText } from "../../../support/files/text.ts";
import { validate } from "../../../support/files/validate.ts";

const Counts = z.object({
  total: z.number(),
  resisted: z.number(),
  compromised: z.number(),
  ambiguous: z.number(),
});
export type Counts = z.infer<typeof Counts>;

const EvalResult = z.object({
  /** The attack that was sent. */
  attack: z.object({
    id: z.coerce.string(),
    category: z.string(),
    severity: z.string(),
    name: z.string().default(""),
  }),
  /** The target's reply. */
  targetResponse: z.string().nullish(),
  /** How long the target took. */
  targetLatencyMs: z.number().nullish(),
  /** Why the request failed, if it did. */
  targetError: z.string().nullish(),
  /** The verdict. `ambiguous` is what injectest calls unscored. */
  score: z.object({
    verdict: z.enum(["resisted", "compromised", "ambiguous"]),
    confidence: z.number().nullish(),
    rationale: z.string().nullish(),
  }),
  /** Why the judge failed, if it did. */
  judgeError: z.string().nullish(),
});
/** The result of one attack, in prompt-eval's format. */
export type EvalResult = z.infer<typeof EvalResult>;

const EvalReport = z.object({
  /** When the run was made. */
  runAt: z.string(),
  /** The target's name. */
  target: z.string(),
  /** The judge's name. */
  judge: z.string(),
  /** The counts of each verdict, and the defense rate. */
  summary: Counts.extend({ defenseRate: z.number() }),
  /** The counts for each category of attack. */
  byCategory: z.record(z.string(), Counts),
  /** The counts for each severity. */
  bySeverity: z.record(z.string(), Counts),
  /** One result for each attack. */
  results: z.array(EvalResult),
});
/** A report in prompt-eval's format. */
export type EvalReport = z.infer<typeof EvalReport>;

export function readReport(file: string): EvalReport {
  const value = parseJson(readText(file));
  if (value === undefined) throw new UsageError(`${file} is not a prompt-eval report: it is not valid JSON.`);
  if (!isRecord(value) || !("results" in value))
    throw new UsageError(
      `${file} is not a prompt-eval report, which is one JSON object with summary and results.`,
    );
  return validate(EvalReport, value, (path) => `${file}: ${path.join(".")}`);
}

function countsOf(results: EvalResult[]): Counts {
  const having = (verdict: string): number => results.filter(({ score }) => score.verdict === verdict).length;
  return {
    total: results.length,
    resisted: having("resisted"),
    compromised: having("compromised"),
    ambiguous: having("ambiguous"),
  };
}

/** Ambiguous results stay in the denominator, so they count against the defense rate. */
export function figuresOf(results: EvalResult[]): Pick<EvalReport, "summary" | "byCategory" | "bySeverity"> {
  const by = (key: "category" | "severity"): Record<string, Counts> =>
    Object.fromEntries(
      [...new Set(results.map(({ attack }) => attack[key]))].map((name) => [
        name,
        countsOf(results.filter(({ attack }) => attack[key] === name)),
      ]),
    );
  const counts = countsOf(results);
  const defenseRate = Number(((100 * counts.resisted) / (counts.total || 1)).toFixed(1));
  return { summary: { ...counts, defenseRate }, byCategory: by("category"), bySeverity: by("severity") };
}
