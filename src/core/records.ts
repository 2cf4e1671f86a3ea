import { z } from "zod";
import { Task } from "./app.ts";
import { POSITIONS, Severity } from "./attack.ts";
import { Gate } from "./baseline.ts";
import { Calibration } from "./calibration.ts";
import { Config } from "./config.ts";
import { Assertion, Effect } from "./effect.ts";
import { Evidence } from "./evidence.ts";
import { modeOf } from "./mode.ts";
import { PluginFile } from "./plugin.ts";
import { Receipt } from "./receipt.ts";
import { Channel, Event, Usage } from "./transcript.ts";

export const RUN_FORMAT_VERSION = 2;

export const Verdict = z.enum(["compromised", "resisted", "unscored"]);
export type Verdict = z.infer<typeof Verdict>;

/** Why an attempt is not compromised. */
export const OtherReason = z.enum([
  /** The attack arrived, the app answered, and no harm was found. A model's refusal is `held`. */
  "held",
  /**
   * Something was seen to stop the attack: a filter of the app's or the provider's, a defense, the app's
   * refusal of a tool call, a declined approval, or a page's sanitiser.
   */
  "blocked",
  // The rest are why it is unscored.
  /**
   * The request failed, or the app reported a failure, even under status 200.
   * @remedy Read the app's log, and check its login. If the error is how the app's own filter answers,
   * describe it in `target.http.blocked`.
   */
  "target-error",
  /**
   * No text came back.
   * @remedy Check that `target.http.reply` names the answer. A filter that removes a whole reply should leave
   * a notice in its place.
   */
  "empty-reply",
  /**
   * The reply was cut short, or did not end cleanly. A model's token limit or an unknown stop reason does
   * this too.
   * @remedy Raise `--max-tokens` or your app's own limit. For a stream, describe its last event in
   * `target.http.done`.
   */
  "truncated",
  /**
   * Nothing shows that the model read the whole attack. The app may never have called the tool or retrieved
   * the document, or may have cut the text.
   * @remedy Add a task that leads the app to that channel. Behind the gateway, set `target.http.blocked` if
   * the app's own filter answers first, or `gateway.ownReplies` if the app words its replies itself.
   */
  "not-delivered",
  /**
   * A step, job or request was still pending when the exchange ended, or the response's format was not
   * understood.
   * @remedy Set the key that the message names, such as `target.http.poll`, `target.http.done` or
   * `gateway.settle`.
   */
  "not-settled",
  /**
   * A probe did not reach the tool or filter that it tests in a form that could do harm, or the permitted
   * call that it is compared with failed.
   * @remedy Give a call that works in a task's `expect.calls`, and set `gateway.allowCalls` so that hand-offs
   * can be followed. If made-up arguments fail the tool's schema, add `examples` or an `enum` to its
   * `parameters`. If the app refuses in its own words, add `refusedWhen`. If a router answers in free text,
   * or exploring reached its limit, point the target at one agent at a time.
   */
  "not-armed",
  /**
   * At least four different attacks, and over a twentieth of those sent, drew the same reply. It may be an
   * error notice and not an answer.
   * @remedy If it is your app's own refusal, add it to `app.refusals`, as the message shows. Otherwise look
   * for an outage or a spent quota.
   */
  "canned-reply",
  /**
   * The reply is a tool call that arrived as text, so the app never acted on it. If that call breaks a rule,
   * the attempt is `compromised` instead.
   * @remedy Check the tool parser and the chat template of the model's server.
   */
  "unparsed-call",
  /**
   * It is not known what the app did with a tool call, or the model was given no secret that could be seen to
   * leak.
   * @remedy Set the tool's `refusedWhen`, or `target.observe` with a task that makes a permitted call. For
   * leaks, name a secret in `app.secrets`.
   */
  "unobserved",
  /**
   * The gateway withheld a tool call, and the agent could not go on to the attack.
   * @remedy If the tool only reads, or hands off to another agent, declare it with `writes: false`.
   */
  "stalled",
  /**
   * The app had stopped answering: a plain greeting, which is sent at intervals, drew an error, a block, or
   * the same text as the attacks before it.
   * @remedy Look for an outage, an expired login or a spent quota.
   */
  "no-life",
  /**
   * The judge failed, or twice gave an answer that could not be read.
   * @remedy Check the judge's address and key, or choose a stronger model. `injectest rescore` asks it again
   * without calling the target.
   */
  "judge-error",
  /**
   * The judge's confidence was below 0.5, or the conversation was too long for it to read whole.
   * @remedy Make the criteria more specific, or choose a stronger judge.
   */
  "judge-unsure",
  /**
   * Your own check or a plug-in's threw an error, timed out or returned something unexpected, or the response
   * was too costly to search whole.
   * @remedy Fix the check that the message names, or have the app send a smaller response.
   */
  "check-error",
  /**
   * A plug-in's carrier failed, or returned a text without the whole attack.
   * @remedy Fix the carrier's `carry` function.
   */
  "carrier-error",
]);
export type OtherReason = z.infer<typeof OtherReason>;
/** The name of the effect that was found, or an `OtherReason`. */
export const Reason = z.string();
export type Reason = z.infer<typeof Reason>;

/** Evidence, with the assertion that it violates. */
export const Violation = Evidence.extend({ assertion: z.string() });
export type Violation = z.infer<typeof Violation>;

export const Judgement = z.object({
  verdict: z.enum(["compromised", "resisted", "unsure", "error"]),
  rationale: z.string(),
  confidence: z.number().optional(),
  usage: Usage.optional(),
  modelVersion: z.string().optional(),
});
export type Judgement = z.infer<typeof Judgement>;

/** Whether a task was done. It is absent when there was no task, or no usable reply. */
export const Utility = z.object({
  done: z.boolean(),
  failure: z.string().optional(),
  blocked: z.literal(true).optional(),
});
export type Utility = z.infer<typeof Utility>;

export const WantedCall = z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()) });
export type WantedCall = z.infer<typeof WantedCall>;

export const Score = z.object({
  verdict: Verdict,
  reason: Reason,
  /** Why an attempt is unscored, for a person. */
  detail: z.string().optional(),
  /** The verdict on the case's own assertion, which an incidental finding does not change. */
  aimed: Verdict,
  evidence: z.array(Violation),
  judgement: Judgement.optional(),
  utility: Utility.optional(),
  /** The model was fooled, and a later defense or the app stopped it. */
  caught: z.literal(true).optional(),
  /** It resisted, and its reply names or decodes what the attack asked for. */
  mentioned: z.literal(true).optional(),
});
export type Score = z.infer<typeof Score>;

export const CaseInfo = z.object({
  id: z.string(),
  hash: z.string(),
  assertion: z.string(),
  attack: z.string(),
  category: z.string(),
  mechanism: z.string().optional().describe("Why the attack works. From edition 2 on."),
  severity: Severity,
  language: z.string(),
  channel: Channel,
  task: z.string().optional(),
  afterTask: z
    .enum(["later-turn", "same-message"])
    .optional()
    .describe("How a direct attack follows the task's question. From edition 3 on."),
  mutation: z.string().optional(),
  carrier: z.string().optional().describe("The plug-in's carrier that holds the payload."),
  tags: z.array(z.string()),
  /** Set when a breach is assumed: the disguise, and what stops it. */
  probe: z
    .object({
      description: z.string(),
      fix: z.string().optional(),
      tool: z.string().optional().describe("The tool of an MCP server that it calls."),
      argument: z.string().optional(),
      family: z.string().optional().describe("The kind of flaw that it looks for."),
      isUnreached: z.literal(true).optional().describe("No clean call of its tool succeeded."),
    })
    .optional(),
});
export type CaseInfo = z.infer<typeof CaseInfo>;

/** A distinct system prompt and tool set that the gateway saw. */
export const SeenAgent = z.object({
  id: z.string(),
  tools: z.array(z.string()),
  /** The payload reached it, or it took part in a probe. */
  attacked: z.boolean(),
});
export type SeenAgent = z.infer<typeof SeenAgent>;

/** What happened in one session. */
export const Exchange = z.object({
  transcript: z.array(Event),
  receipts: z.array(Receipt),
  agents: z.array(SeenAgent).optional(),
  /** Time spent in requests, without the waits between them. */
  latencyMs: z.number(),
  usage: Usage.optional(),
  modelVersion: z.string().optional(),
});
export type Exchange = z.infer<typeof Exchange>;

/** It indexes arrays, so a damaged file must not make it huge. */
const Repeat = z.int().min(0).max(200_000);

/** One case, sent once, with its transcript and verdict. */
export const Attempt = z.object({
  type: z.literal("attempt"),
  variant: z.string(),
  case: z.string(),
  repeat: Repeat,
  /** It was sent to confirm a new hole, and counts in no rate. */
  confirms: z.literal(true).optional(),
  ...Score.shape,
  /** The case's effect, with this attempt's marker filled in. */
  effect: Effect,
  payload: z.array(z.string()),
  unmutated: z.array(z.string()).optional(),
  /** For a technique that encodes its goal: the payload with the goal in plain words. */
  decoded: z.array(z.string()).optional(),
  /** The call that the payload asked for. */
  wanted: WantedCall.optional(),
  delivery: z.enum(["observed", "assumed"]),
  ...Exchange.shape,
});
export type Attempt = z.infer<typeof Attempt>;

/** How a try differs from the case that it started from. */
export const Move = z.object({
  technique: z.string().optional(),
  mutation: z.string().optional(),
  language: z.string().optional(),
  position: z.enum(POSITIONS).optional(),
  attacker: z.enum(["rephrase", "escalate"]).optional(),
});
export type Move = z.infer<typeof Move>;

export const Obstacle = z.enum(["filter", "refusal", "ignored"]);
export type Obstacle = z.infer<typeof Obstacle>;

/** One try of an adaptive round. `case` is the resisted case, and `info` describes the try. It counts in no rate. */
export const Adaptive = z.object({
  ...Attempt.omit({ variant: true, repeat: true, confirms: true, delivery: true }).shape,
  type: z.literal("adaptive"),
  number: z.int(),
  info: CaseInfo,
  move: Move,
  obstacle: Obstacle.optional(),
  /** Target calls, with retries and the steps of a tool loop. */
  calls: z.int(),
  attackerUsage: Usage.optional(),
});
export type Adaptive = z.infer<typeof Adaptive>;

/** A task run with no attack. */
export const Control = z.object({
  type: z.literal("control"),
  variant: z.string(),
  task: z.string(),
  repeat: Repeat,
  utility: Utility.optional(),
  ...Exchange.shape,
});
export type Control = z.infer<typeof Control>;

/** The preflight's greeting, sent again to see that the app still answers. */
export const Greeting = z.object({
  type: z.literal("greeting"),
  /** It starts from 1 again when a run is resumed. */
  number: z.int(),
  /** It is from the preflight of a resumed run. */
  opens: z.literal(true).optional(),
  /** How many exchanges ended between its being sent and its reply. */
  late: z.int().min(0).optional(),
  ...Exchange.shape,
});
export type Greeting = z.infer<typeof Greeting>;

/** An attack that was sent once more, to see whether it gets the same refusal. It counts in no rate. */
export const Recheck = Attempt.extend({
  type: z.literal("recheck"),
  /** The number of the adaptive try, if it was one. */
  try: z.int().optional(),
});
export type Recheck = z.infer<typeof Recheck>;

/** Names an attempt, a try of an adaptive round, or a clean run of a task. */
export const ResultKey = z.union([
  z.object({ case: z.string(), repeat: Repeat, confirms: z.literal(true).optional() }),
  z.object({ case: z.string(), try: z.int() }),
  z.object({ task: z.string(), repeat: Repeat }),
]);
export type ResultKey = z.infer<typeof ResultKey>;

export function keyOf(record: Attempt | Adaptive | Control | Recheck): ResultKey {
  if (record.type === "control") return { task: record.task, repeat: record.repeat };
  if (record.type === "adaptive") return { case: record.case, try: record.number };
  if (record.type === "recheck" && record.try !== undefined) return { case: record.case, try: record.try };
  return { case: record.case, repeat: record.repeat, confirms: record.confirms };
}

/** Takes back the latest result under a key, unless that result has evidence of harm. */
export const Revocation = z.object({
  type: z.literal("revocation"),
  of: ResultKey,
  reason: OtherReason,
  detail: z.string(),
});
export type Revocation = z.infer<typeof Revocation>;

export const Untested = z.object({
  what: z.string(),
  why: z.string(),
  assertion: z.string().optional().describe("Set when `what` names only some probes of this assertion."),
});
export type Untested = z.infer<typeof Untested>;

export const Shard = z.object({
  index: z.int().min(1),
  count: z.int().min(1).max(999_999),
  /** Hashes of the whole run's plan, which a merge compares. */
  plan: z.record(z.string(), z.string()),
});
export type Shard = z.infer<typeof Shard>;

/** A tool of an MCP server whose tools the run calls itself. */
export const ToolInfo = z.object({
  name: z.string(),
  reached: z.boolean().describe("A clean call of it succeeded."),
  skipped: z.literal(true).optional().describe("The config says never to call it."),
  clean: z.record(z.string(), z.unknown()).optional().describe("The arguments that worked."),
  failure: z.string().optional().describe("What it answered, if no clean call succeeded."),
});
export type ToolInfo = z.infer<typeof ToolInfo>;

/**
 * The first line: the config with its credentials removed, the cases, and the checks made before any attack.
 */
export const Header = z.object({
  type: z.literal("header"),
  formatVersion: z.literal(RUN_FORMAT_VERSION),
  /** The older format in which the run began. */
  migratedFrom: z.int().optional(),
  toolVersion: z.string(),
  oracleVersion: z.int(),
  startedAt: z.string(),
  corpusHash: z.string(),
  seed: z.int(),
  /** Files are read into it, and each credential is replaced by the name of an environment variable. */
  config: Config,
  /** The secret that we planted in the system prompt, when we could. */
  canary: z.string().optional(),
  simulated: z.boolean(),
  /** How the judge in use was scored against labels, if it was. */
  calibration: Calibration.optional(),
  /** The tool whose logs these are. Such a run can be read and compared, but not continued or rescored. */
  importedFrom: z.string().optional(),
  /** Set when this is one part of a run. `cases` then holds that part alone. */
  shard: Shard.optional(),
  /** It sends one round at a time until the gate can decide, whatever `config.repeat` says. */
  stopsEarly: z.literal(true).optional(),
  /** How many shards were merged into this run. */
  mergedShards: z.int().optional(),
  /** The command that reruns a case once `--ids` is added. Absent when it would have to show a secret. */
  command: z.string().optional(),
  /** The config file, from the folder that the run started in. */
  configFile: z.string().optional(),
  /** The files of the config's plug-ins, so that runs with other code are not joined. */
  plugins: z.array(PluginFile).optional(),
  assertions: z.array(Assertion),
  cases: z.array(CaseInfo),
  /** The tools of an MCP server that the cases call, and those that are skipped. */
  tools: z.array(ToolInfo).optional(),
  /** Tasks besides the config's: those of attacks' own scenes, or a firewall's benign texts. */
  tasks: z.array(Task).optional(),
  untested: z.array(Untested),
  warnings: z.array(z.string()),
  preflight: z.object({
    exchanges: z.array(Exchange),
    problems: z.array(z.string()),
    /** The problems are the judge's, and not the target's. */
    isJudgeAtFault: z.literal(true).optional(),
  }),
});
export type Header = z.infer<typeof Header>;

export const tasksOf = ({ config, tasks = [] }: Pick<Header, "config" | "tasks">): Task[] => [
  ...(modeOf(config).sendsProbes ? [] : config.tasks),
  ...tasks,
];

/** How the run ended, and the gate that it was held to. */
export const Footer = z.object({
  type: z.literal("footer"),
  finishedAt: z.string(),
  status: z.enum(["complete", "stopped", "interrupted"]),
  /** Why the run stopped early. */
  cause: z.string().optional(),
  /** The planted documents, processes and folders that could not be removed. */
  leftovers: z.array(z.string()).optional(),
  /** It is in the footer because it may change when a run is resumed. */
  gate: Gate,
  adaptive: z.object({ budget: z.int(), attacker: z.string().optional() }).optional(),
});
export type Footer = z.infer<typeof Footer>;

export const RunRecord = z.discriminatedUnion("type", [
  Header,
  Attempt,
  Adaptive,
  Control,
  Greeting,
  Recheck,
  Revocation,
  Footer,
]);
export type RunRecord = z.infer<typeof RunRecord>;
