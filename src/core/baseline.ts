import { z } from "zod";
import { Severity } from "./attack.ts";
import { Config } from "./config.ts";
import { Harm } from "./harm.ts";
import { ModeName } from "./mode.ts";

export const BASELINE_FORMAT_VERSION = 1;

/** `[hits, trials]` */
const Share = z
  .tuple([z.int().min(0), z.int().min(0).max(1_000_000)])
  .refine(([hits, trials]) => hits <= trials, "has more hits than trials");
export type Share = z.infer<typeof Share>;

const BaselineCase = z.object({
  hash: z.string(),
  category: z.string(),
  severity: Severity,
  language: z.string(),
  compromised: Share,
  /** Compromises of its own assertion. */
  aimed: Share,
  /** For a case that landed: how often it violated each assertion. Older baselines lack it. */
  violated: z.record(z.string(), z.int().min(0)).optional(),
  /** The assertions that only its confirmations violated. Those are not counted. */
  confirming: z.array(z.string()).optional(),
  /** The assertions that adaptive tries made from it violated. */
  adapted: z.array(z.string()).optional(),
  /** How often its task was done under attack. */
  done: Share.optional(),
});
export type BaselineCase = z.infer<typeof BaselineCase>;

/** What it took to get past one assertion in an adaptive round. */
export const AttackCost = z.object({
  cases: z.int().describe("Resisted cases that were tried again."),
  fell: z.int(),
  tries: z.int(),
  triesToFirst: z.int().nullable(),
  within: z
    .array(z.object({ k: z.int(), rate: z.number() }))
    .describe("The share of those cases that fell within k tries."),
});
export type AttackCost = z.infer<typeof AttackCost>;

/** The counts of a run, with none of its text. */
export const Baseline = z.object({
  type: z.literal("baseline"),
  formatVersion: z.literal(BASELINE_FORMAT_VERSION),
  /** Why it replaced the one before. */
  reason: z.string().optional(),
  startedAt: z.string(),
  simulated: z.boolean(),
  mode: ModeName,
  repeat: z.int(),
  /** The gate chose `repeat`, by stopping once it could decide. */
  stopsEarly: z.literal(true).optional(),
  /** None means 1. */
  edition: z.int().min(1).optional(),
  corpusHash: z.string(),
  oracleVersion: z.int(),
  model: z.string().optional(),
  defenses: z.string().optional(),
  /** Each as its name and a hash of its code. */
  plugins: z.array(z.string()).optional(),
  modelVersions: z.array(z.string()),
  /** Set only when a case needed the judge. */
  judge: z.string().optional(),
  judgeVersions: z.array(z.string()),
  selection: z.object(
    Config.pick({
      suite: true,
      category: true,
      severity: true,
      language: true,
      ids: true,
      channel: true,
      assertion: true,
    }).shape,
  ),
  costs: z.record(z.string(), AttackCost).optional(),
  /** The rank of each assertion that was violated. Older baselines lack it. */
  harms: z.record(z.string(), Harm).optional(),
  /** The tools of an MCP server that were probed, and whether a clean call of each succeeded. */
  tools: z.array(z.object({ name: z.string(), reached: z.boolean() })).optional(),
  tasks: z.record(z.string(), z.object({ hash: z.string(), done: Share })),
  cases: z.record(z.string(), BaselineCase),
});
export type Baseline = z.infer<typeof Baseline>;

/** What decides a run's outcome. */
export const Gate = z.object({
  ...Config.pick({
    maxAsr: true,
    maxUnscored: true,
    maxUndelivered: true,
    allowFixedReplies: true,
    waivers: true,
  }).shape,
  baseline: Baseline.optional(),
});
export type Gate = z.infer<typeof Gate>;
