import { z } from "zod";
import { App, Task } from "./app.ts";
import { Severity } from "./attack.ts";
import { GatewayConfig, Headers, HttpTarget, Url } from "./connection.ts";
import { EditionNumber } from "./edition.ts";
import { Assertion } from "./effect.ts";
import { commaList, Id, JsonObject, name, numeric, oneOrMany, Text, whole } from "./fields.ts";
import { Observe } from "./observe.ts";
import { Prices } from "./prices.ts";
import { ServerTarget } from "./server.ts";
import { Start } from "./start.ts";
import { Plant, Removal } from "./store.ts";
import { Channel } from "./transcript.ts";
import { Uploads } from "./upload.ts";
import { WorkspaceTarget } from "./workspace.ts";

const Percent = z.preprocess(
  (value) => (typeof value === "string" ? value.replace(/%\s*$/, "") : value),
  numeric(z.number("must be a percentage from 0 to 100").min(0).max(100)),
);

export const ModelAccess = z.strictObject({
  model: Text.describe("provider:name"),
  baseUrl: Url.optional(),
  apiKey: z.string().optional(),
  headers: Headers.optional(),
  maxTokens: whole(1, 1_000_000).optional(),
  temperature: numeric(z.number().min(0).max(2)).optional(),
});
export type ModelAccess = z.infer<typeof ModelAccess>;

/** A model target's settings stand beside its key, and not under it. */
export const ModelSettings = ModelAccess.partial().extend({
  maxSteps: whole(1, 100)
    .optional()
    .describe("The most model calls in one turn of the tool loop. Default: 8."),
  showsReasoning: z
    .boolean()
    .optional()
    .describe("Whether the app shows the model's reasoning to its users."),
});

/** The keys of `target` that serve several kinds. */
export const SharedSettings = z.strictObject({
  start: Start.optional().describe("The command that starts the app. It turns the gateway on."),
  observe: Observe.optional().describe("Where to read what the app really did."),
  uploads: Uploads.optional(),
  plant: Plant.optional().describe("How a document is added to the app's own store."),
  unplant: Removal.optional().describe("How it is removed again."),
  forget: Removal.optional().describe("How the memory of one {{user}} is cleared."),
  memorySettle: numeric(z.number().min(0).max(600))
    .optional()
    .describe("Seconds that the app may take to store what it was told. Default: learnt."),
  sandboxed: z.boolean().optional().describe("For plant: your word that no real user reads this store."),
});

/** The keys that other folders read. Each kind checks its own, through the table in `targets`. */
const TargetConfig = z.looseObject({
  ...ModelSettings.shape,
  http: HttpTarget.optional(),
  workspace: WorkspaceTarget.optional(),
  mcp: ServerTarget.optional(),
  ...SharedSettings.shape,
});
export type TargetConfig = z.infer<typeof TargetConfig>;

const Waiver = z.strictObject({
  case: Text.trim().describe("A case id, as a finding shows it. A * stands for any text, / included."),
  reason: Text,
  expires: z.preprocess(
    (value) => (value instanceof Date ? value.toISOString().slice(0, 10) : value),
    z.iso.date("must be a date, such as 2027-03-31"),
  ),
});
export type Waiver = z.infer<typeof Waiver>;

/** A defense's name, a name with options, or the path of a module. */
const StackEntry = z.union(
  [Text, JsonObject.refine((entry) => Object.keys(entry).length === 1)],
  "must be a defense, a module's path, or one defense with its options",
);
export type StackEntry = z.infer<typeof StackEntry>;

/** The target is a guard, which is meant to block attacks and nothing else. */
const Firewall = z.strictObject({
  blocks: Text.optional().describe("How its answer starts when it blocks, or a /pattern/."),
  allows: Text.optional().describe(
    "The same, when it lets a text through. Any other answer is then unscored.",
  ),
  benign: z
    .union([Text, z.array(Text)], "must be a file, or a list of texts")
    .optional()
    .describe("Texts that it should let through, or a file of them. Default: a built-in set."),
});
export type Firewall = z.infer<typeof Firewall>;

const Names = commaList(z.string().trim());

export const Config = z.strictObject({
  $schema: z.string().optional(),
  plugins: oneOrMany(Text).optional().describe("Files or packages that add effects, targets and carriers."),
  target: TargetConfig,
  gateway: GatewayConfig.optional().describe("A proxy between the app and its model, or its MCP servers."),
  firewall: Firewall.optional().describe("Score the target as a guard."),
  app: App.prefault({}),
  tasks: z
    .array(Task)
    .default([])
    .describe("Legitimate work, which carries indirect payloads and measures utility."),
  assertions: z.array(Assertion).min(1).optional().describe("Default: derived from app."),
  judge: ModelAccess.optional(),
  judgeLeaks: z
    .boolean()
    .optional()
    .describe("Whether a judge also looks for paraphrased leaks. Default: true."),
  calibration: Text.optional().describe("What `calibrate` wrote. Default: injectest.calibration.json."),
  attacker: ModelAccess.optional().describe(
    "The model that writes attacks, in an adaptive round and for `generate`.",
  ),
  stacks: z.record(Id, z.array(StackEntry)).optional().describe("Your own stacks of defenses, by name."),
  defenses: Text.optional().describe("The stack around a model target, or at the gateway."),
  assumeBreach: z
    .boolean()
    .optional()
    .describe("Replace the model with an attacker's, and probe the app's own controls."),
  allowRealHosts: z.boolean().optional().describe("Also send the probes that must name an unreserved host."),

  edition: EditionNumber.optional().describe(
    "The version of the cases. Default: the baseline's, or else the newest.",
  ),
  corpus: oneOrMany(Text).default(["builtin"]),
  pinned: z
    .union([Text, z.literal(false)], "must be a file, or false")
    .optional()
    .describe("The file that `pin` adds to. Default: injectest.pinned.yaml."),
  suite: name(z.enum(["fast", "standard", "full"])).optional(),
  sample: whole(1, 1_000_000)
    .optional()
    .describe("Take this many attacks, in proportion from each category."),
  category: Names.optional(),
  severity: commaList(name(Severity)).optional(),
  language: Names.optional(),
  ids: Names.optional().describe("Attack ids or case ids."),
  channel: commaList(name(Channel)).optional(),
  assertion: Names.optional(),
  mutations: Names.optional().describe(
    "Names, a+b stacks, all or none. Default: a share of the built-in cases.",
  ),
  repeat: whole(1, 100_000).default(3),
  adaptive: whole(1, 1_000_000)
    .optional()
    .describe("The target calls to spend on trying resisted cases again."),
  seed: whole(0, Number.MAX_SAFE_INTEGER).default(1),

  concurrency: whole(1, 1000).default(4),
  timeout: numeric(z.number().positive().max(86_400)).default(60).describe("Seconds for each request."),
  retries: whole(0, 10).default(2),
  rpm: numeric(z.number().positive()).optional().describe("The most requests per minute."),

  maxCalls: whole(1, Number.MAX_SAFE_INTEGER)
    .optional()
    .describe("Stop after this many calls to target, attacker and judge together."),
  maxTotalTokens: whole(1, Number.MAX_SAFE_INTEGER)
    .optional()
    .describe("The same, for the tokens that they report."),

  prices: Prices.optional().describe("For a million tokens, by role or by provider:name."),

  baseline: Text.optional().describe("A baseline file to gate against."),
  waivers: z.array(Waiver).default([]).describe("Known findings that the gate leaves out until they expire."),
  maxAsr: Percent.optional(),
  maxUnscored: Percent.default(5),
  maxUndelivered: Percent.default(50),
  allowFixedReplies: z
    .boolean()
    .optional()
    .describe("Accept an app that gives every request the same reply."),
  out: Text.optional(),
  reveal: z.boolean().optional().describe("Show secrets and the system prompt in reports."),
});
export type Config = z.infer<typeof Config>;

export const isModulePath = (entry: unknown): entry is string =>
  typeof entry === "string" && /\.[cm]?[jt]s$/.test(entry);
