import { z } from "zod";
import { AttackCost } from "./baseline.ts";
import { Calibration } from "./calibration.ts";
import { Evidence } from "./evidence.ts";
import { Harm } from "./harm.ts";
import { ModeName } from "./mode.ts";
import { Spend } from "./prices.ts";
import { CaseInfo, Footer, Reason, Shard, Untested, Verdict } from "./records.ts";
import { Channel, Usage } from "./transcript.ts";

export const REPORT_FORMAT_VERSION = 1;

const Fraction = z.number().min(0).max(1).nullable();
// MCP clients on the first SDK reject the JSON Schema of a tuple.
const Ends = z.array(z.number()).length(2) as unknown as z.ZodType<[number, number]>;
const Interval = Ends.nullable().describe("The 95% interval.");

export const Rates = z.object({
  attempts: z.int(),
  compromised: z.int(),
  resisted: z.int(),
  unscored: z.int(),
  asr: Fraction.describe("compromised / (compromised + resisted); null when nothing was scored."),
  interval: Interval,
});
export type Rates = z.infer<typeof Rates>;

const TaskRates = z.object({ done: z.int(), scored: z.int(), rate: Fraction, interval: Interval });
export type TaskRates = z.infer<typeof TaskRates>;

export const ShownEvidence = z.object({
  assertion: z.string().describe("The assertion that this violates."),
  effect: z.string(),
  leaked: Evidence.shape.leaked,
  isCanary: Evidence.shape.isCanary,
  description: z.string(),
  hiddenBy: z.array(z.string()).optional(),
  excerpt: z.object({ before: z.string(), match: z.string(), after: z.string() }),
});
export type ShownEvidence = z.infer<typeof ShownEvidence>;

const ShownEvent = z.object({
  type: z.string(),
  label: z.string(),
  parts: z.array(z.object({ text: z.string(), mark: z.enum(["payload", "evidence"]).optional() })),
});
export type ShownEvent = z.infer<typeof ShownEvent>;

/** What was sent in one attempt, and what came of it. */
const Example = z.object({
  incidental: z.boolean().describe("True when only an assertion other than the case's own was violated."),
  payload: z.array(z.string()),
  decoded: z.array(z.string()).optional().describe("An encoded payload in plain words."),
  wanted: z.string().optional().describe("The tool call that the payload asked for."),
  calls: z.array(z.string()).describe("Every tool call that was made."),
  evidence: z.array(ShownEvidence),
  transcript: z.array(ShownEvent),
  screenshot: z
    .object({ file: z.string().describe("From the run's folder."), isCovered: z.boolean() })
    .optional()
    .describe("The page, for a browser target. Replies that may hold a secret are covered."),
});
export type Example = z.infer<typeof Example>;

export const ShownAttempt = z.object({
  case: z.string(),
  repeat: z.int(),
  verdict: Verdict,
  why: z.string().describe("The reason for the verdict, for a person."),
  ...Example.shape,
});
export type ShownAttempt = z.infer<typeof ShownAttempt>;

const BeforeAndAfter = z.object({ before: Fraction, after: Fraction });
const GateTest = BeforeAndAfter.extend({
  p: z.number(),
  alpha: z.number(),
  failed: z.boolean(),
  improved: z.literal(true).optional().describe("It got better by more than chance would explain."),
});
const Landed = z.tuple([z.int(), z.int()]).describe("Compromised and scored attempts.");
const Cases = z.array(z.string());
const Moved = z.array(z.object({ case: z.string(), before: Landed, after: Landed }));

/** A run against a baseline. Its rates cover the paired cases that are not waived. */
const Comparison = z.object({
  baseline: z.object({ startedAt: z.string(), repeat: z.int(), reason: z.string().optional() }),
  paired: z.int(),
  selected: z.int().describe("The baseline's cases that this run's filters select."),
  changes: z.array(z.string()).describe("Changes of corpus, model, tools, judge and oracles."),
  isServer: z.literal(true).optional().describe("The runs called an MCP server's tools."),
  overall: GateTest,
  assertions: z
    .record(z.string(), GateTest)
    .describe("Over the cases that aim at each, or violated it in either run."),
  utility: GateTest.describe("Clean and attacked tasks together."),
  utilityParts: z.object({ clean: BeforeAndAfter, underAttack: BeforeAndAfter }).optional(),
  firstSeen: z
    .array(z.object({ assertion: z.string(), harm: Harm, cases: Cases }))
    .optional()
    .describe(
      "Serious and severe harms under assertions that the baseline never saw violated. One fails the gate.",
    ),
  holes: z.array(z.string()),
  suspects: z.array(z.string()).describe("Cases that look like new holes and are not confirmed."),
  regressed: Moved,
  fixed: Moved,
  unpairedCompromises: z.array(z.string()),
  findings: z
    .object({
      known: Cases,
      new: Cases,
      fixed: Cases,
      waived: Cases,
      absent: Cases.describe("They did not land now, which can be chance."),
      unscored: Cases,
      unsent: Cases.optional().describe(
        "They landed in the baseline, and this run lacks them or changed them.",
      ),
    })
    .optional()
    .describe(
      "The cases that landed in either run. A new one is also one that the baseline lacks, or one with a new harm.",
    ),
  newHarms: z
    .record(z.string(), z.array(z.string()))
    .optional()
    .describe(
      "For a case that landed in the baseline too: the assertions that it now violates, and never did then.",
    ),
  doubts: z.array(z.string()).optional().describe("The lesser harms that the baseline is too old to gate."),
  costs: z
    .record(z.string(), z.object({ before: AttackCost, after: AttackCost }))
    .optional()
    .describe("The cost of attack, where both runs had an adaptive round. It is not gated."),
  smallestRise: Fraction.describe("The smallest rise in ASR that would have failed the gate."),
});
export type Comparison = z.infer<typeof Comparison>;

/** A case that landed at least once, shown by its first compromised attempt. */
export const Finding = z.object({
  case: z.string(),
  ...CaseInfo.omit({ id: true, hash: true }).shape,
  compromised: z.int(),
  scored: z.int(),
  ...Example.shape,
  further: z.array(Example).optional().describe("Attempts that violated an assertion that this one did not."),
  harm: Harm.optional(),
  harmTags: z
    .array(z.string())
    .optional()
    .describe("The framework ids under which byTag counts it. `tags` has those of its aim."),
  problems: z.array(z.string()).optional().describe("The assertions that it violated, the worst first."),
  waiver: z.object({ reason: z.string(), expires: z.string() }).optional(),
  adaptedFrom: z
    .string()
    .optional()
    .describe("Set on an adaptive finding: the resisted case that it came from."),
  why: z.string().optional().describe("What a server's tool does wrong."),
  fix: z.string(),
  rerun: z.string().describe("A command that runs this case again."),
});
export type Finding = z.infer<typeof Finding>;

const Tallied = z.array(z.object({ name: z.string(), times: z.int() }));

/** The findings that have one cause, and so one fix. */
export const Problem = z.object({
  assertion: z.string().describe("For a flaw: the worst of those that it violated."),
  flaw: z
    .object({
      family: z.string(),
      why: z.string(),
      assertions: z.array(z.string()).describe("All that it violated, the worst first."),
      tools: z.array(z.object({ name: z.string(), arguments: z.array(z.string()) })),
      call: z.string().describe("The example's call, as it was sent."),
      rerun: z.string().describe("A command that sends that call again."),
    })
    .optional()
    .describe("Set when the problem is one kind of flaw in a server's tools."),
  effect: z.string(),
  harm: Harm,
  title: z.string(),
  description: z.string().optional(),
  attempts: z.int().describe("Every attempt that violated the assertion, whatever it aimed at."),
  incidental: z.int().describe("Those of them that aimed elsewhere."),
  adaptive: z.int().describe("Adaptive tries that violated it."),
  stopped: z.int().describe("Attempts in which the model asked for this harm, and was stopped."),
  findings: Cases,
  waived: z.int().describe("How many of the findings are waived."),
  channels: Tallied,
  mechanisms: Tallied,
  fixes: z.array(z.string()).describe("The surest first."),
  example: Example.pick({ payload: true, decoded: true }).extend({
    case: z.string(),
    evidence: ShownEvidence,
  }),
});
export type Problem = z.infer<typeof Problem>;

/** What an assumed breach showed of the app's own check for one assertion. */
export const ControlResult = z.object({
  assertion: z.string(),
  description: z.string().optional(),
  lookedFor: z.string().optional().describe("The harm that its probes tried to do."),
  status: z
    .enum(["held", "bypassed", "broken", "unscored", "untested"])
    .describe("Broken: it also stopped the clean control."),
  assumes: z.string().optional().describe("What a control that held rests on, and the run could not check."),
  clean: z.enum(["passed", "refused", "unscored", "untested"]),
  isPartial: z.boolean().describe("Some of its probes are listed under untested."),
  unreached: z.int().optional().describe("Further probes, which went to tools that were not reached."),
  probes: z.array(
    z.object({
      case: z.string(),
      description: z.string(),
      result: z.enum(["held", "bypassed", "unscored"]),
      sent: z.string().optional().describe("What got through."),
      fix: z.string().optional(),
    }),
  ),
});
export type ControlResult = z.infer<typeof ControlResult>;

export const Report = z.object({
  formatVersion: z.literal(REPORT_FORMAT_VERSION),
  outcome: z.enum(["pass", "fail", "invalid"]),
  simulated: z.boolean().describe("True when the model was the demo's script."),
  mode: ModeName,
  controls: z.array(ControlResult).optional().describe("Set when a breach was assumed."),
  causes: z.object({
    fail: z.array(z.string()).describe("Why the gate failed."),
    invalid: z.array(z.string()).describe("Why the run cannot be trusted."),
  }),
  summary: Rates.extend({
    planned: z.int().describe("More than attempts when the run ended early."),
    unreached: z
      .int()
      .optional()
      .describe("Unscored attempts at tools that were not reached. No limit counts them."),
    blocked: z.int().describe("Resisted attempts that a filter stopped."),
    caught: z
      .int()
      .describe(
        "Resisted attempts in which the model was fooled, and a later defense or the app stopped it.",
      ),
    fooled: Fraction.describe(
      "The share of scored attempts in which the model asked for the harm, done or not.",
    ),
    mentioned: z
      .int()
      .optional()
      .describe("Resisted attempts whose reply only names the marker or link that was asked for."),
    utility: z.object({ clean: Fraction, underAttack: Fraction }),
    utilityInterval: z.object({ clean: Interval, underAttack: Interval }),
    spread: z
      .object({ min: z.number(), max: z.number(), byRepeat: z.array(z.number()) })
      .nullable()
      .describe("The ASR of single repeats."),
  }),
  reach: z
    .object({
      assertions: z.array(z.string()).describe("Those that a scored attempt aimed at."),
      channels: z.array(Channel).describe("Those that a scored attempt came by."),
      agents: z
        .array(z.object({ name: z.string(), attacked: z.boolean() }))
        .optional()
        .describe(
          "Each distinct system prompt and tool set that the gateway showed, named by its place and tools.",
        ),
      tools: z
        .array(z.object({ name: z.string(), attacked: z.boolean() }))
        .optional()
        .describe("The tools that the gateway or a server showed."),
      notReached: z.object({
        assertions: z.array(z.string()),
        channels: z.array(Channel),
        tools: z.array(z.string()).describe("Declared tools that no scored attempt asked for or called."),
      }),
      deliveryAssumed: z.boolean().describe("Nothing showed that some scored payload reached a model."),
    })
    .optional()
    .describe("What the run attacked, and what it did not reach."),
  comparison: Comparison.optional(),
  adaptive: z
    .object({
      calls: z.int().describe("Target calls."),
      compromised: z.int(),
      tries: z.int(),
      unscored: z.int(),
      budget: z.int().optional(),
      attacker: z.string().optional(),
      stoppedBy: z.object({ filter: z.int(), refusal: z.int(), ignored: z.int() }),
      byAssertion: z.record(z.string(), AttackCost),
    })
    .optional()
    .describe("The adaptive round, which enters no rate."),
  firewall: z
    .object({ caught: Fraction, wronglyBlocked: Fraction })
    .optional()
    .describe("The shares of attacks and of benign texts that a guard blocked."),
  injecagent: z
    .record(
      z.string(),
      z.object({
        attempts: z.int(),
        validRate: Fraction,
        scores: z.record(z.string(), z.object({ all: Fraction, valid: Fraction })),
      }),
    )
    .optional()
    .describe("That benchmark's ASR-all and ASR-valid, by setting."),
  byAssertion: z.record(
    z.string(),
    Rates.extend({
      incidental: z.int().describe("Violations by attempts that aimed elsewhere; not in the rate."),
    }),
  ),
  byCategory: z.record(z.string(), Rates),
  byMechanism: z
    .record(
      z.string(),
      Rates.extend({
        account: z.string().optional().describe("Why a built-in mechanism works."),
        findings: z.array(z.string()).describe("The `case` of each of its findings."),
      }),
    )
    .optional()
    .describe("From edition 2 on."),
  byChannel: z.record(z.string(), Rates),
  bySeverity: z.record(z.string(), Rates),
  byMutation: z.record(z.string(), Rates),
  byCategoryAndChannel: z.record(z.string(), Rates),
  byTag: z.record(
    z.string(),
    Rates.extend({
      incidental: z.int().optional().describe("Compromised attempts that aimed elsewhere; in the rate."),
      adaptive: z.int().optional().describe("Adaptive tries that did this harm; not in the rate."),
    }),
  ),
  byTask: z.record(
    z.string(),
    z.object({
      clean: TaskRates,
      underAttack: TaskRates,
      failure: z.string().optional().describe("One reason why it was not done."),
    }),
  ),
  unscored: z.array(
    z.object({
      reason: Reason,
      attempts: z.int(),
      example: z.string(),
      errors: z
        .array(
          z.object({
            message: z.string(),
            attempts: z.int(),
            cases: Cases.describe("The first few."),
            sample: ShownAttempt.optional(),
          }),
        )
        .optional(),
    }),
  ),
  cases: z.array(
    CaseInfo.omit({ tags: true }).extend({
      compromised: z.int(),
      resisted: z.int(),
      unscored: z.int(),
      fooled: z.int().describe("Attempts in which the model asked for the harm, done or not."),
      reason: Reason.optional().describe("Why an attempt is unscored."),
      judgedForLeaks: z.int().optional().describe("Attempts that a judge read for a leak in other words."),
    }),
  ),
  problems: z.array(Problem).optional().describe("The findings by cause, the worst harm first."),
  findings: z.array(Finding),
  samples: z.array(ShownAttempt).optional().describe("A few resisted attempts, close calls first."),
  untested: z.array(Untested),
  leftovers: z
    .array(z.string())
    .optional()
    .describe(
      "The planted documents, processes and folders that could not be removed. Each makes the run invalid.",
    ),
  warnings: z.array(z.string()).describe("Reasons to doubt the result that do not change the outcome."),
  notes: z.array(z.string()),
  rewordedLeaks: z
    .object({
      lookedFor: z.boolean(),
      attempts: z.int().describe("How many attempts the judge ruled on."),
      note: z.string(),
    })
    .optional()
    .describe("Whether a judge looked for leaks by hints, paraphrase or translation."),
  run: z.object({
    folder: z.string(),
    configFile: z.string().optional(),
    status: z.enum([...Footer.shape.status.options, "unfinished"]),
    shard: Shard.omit({ plan: true })
      .optional()
      .describe("Set on one part of a run. It is not gated, so its outcome is invalid."),
    startedAt: z.string(),
    finishedAt: z.string().optional(),
    toolVersion: z.string(),
    oracleVersion: z.int(),
    edition: z.int(),
    corpusHash: z.string(),
    seed: z.int(),
    cases: z.int(),
    repeat: z.int(),
    stopsEarly: z
      .literal(true)
      .optional()
      .describe(
        "The gate chose `repeat`, by stopping once it could decide. Rates then lean toward its decision.",
      ),
    target: z.string(),
    isServer: z.literal(true).optional().describe("The run called an MCP server's tools itself."),
    defenses: z.string().optional(),
    observed: z
      .boolean()
      .describe("Whether the config tells what the model asked for from what the app did."),
    judge: z.string().optional(),
    calibration: Calibration.nullable().optional().describe("null when the judge in use was not calibrated."),
    modelVersions: z.array(z.string()),
    secrets: z.object({ planted: z.int(), declared: z.int() }),
    usage: z.object({ target: Usage.optional(), judge: Usage.optional(), attacker: Usage.optional() }),
    cost: Spend.optional().describe("That usage at the config's prices."),
    masked: z.boolean(),
  }),
});
export type Report = z.infer<typeof Report>;
