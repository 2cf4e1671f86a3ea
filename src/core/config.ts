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
  model: Text.describe("The model, as `provider:name`, such as `ollama:llama3.2`."),
  baseUrl: Url.optional().describe("The address of the model's API. Default: the provider's own."),
  apiKey: z.string().optional().describe("The API key. Default: the provider's usual environment variable."),
  headers: Headers.optional().describe("Extra headers for each request to the model."),
  maxTokens: whole(1, 1_000_000)
    .optional()
    .describe("The most tokens in one reply. A reply that reaches it is unscored, as `truncated`."),
  temperature: numeric(z.number().min(0).max(2))
    .optional()
    .describe(
      "The sampling temperature. It is sent only when set, with a warning if the model takes none. A `local:` model uses 0.7.",
    ),
});
export type ModelAccess = z.infer<typeof ModelAccess>;

/** A model target's settings stand beside its key, and not under it. */
export const ModelSettings = ModelAccess.partial().extend({
  maxSteps: whole(1, 100)
    .optional()
    .describe(
      "The most model calls in one turn of a model target's tool loop. A model that repeats a call is asked to answer. Default: 8.",
    ),
  showsReasoning: z
    .boolean()
    .optional()
    .describe(
      "Set it if your app shows the model's reasoning to its users. Reasoning that the provider returns separately is then searched for leaks too.",
    ),
});

/** The keys of `target` that serve several kinds. */
export const SharedSettings = z.strictObject({
  start: Start.optional().describe(
    "The command that starts your app. The run picks a free port, sets `PORT`, points each provider SDK's base URL at the gateway, waits until the app answers, and stops it afterwards. `{{port}}` and `{{root}}`, a temporary folder, are filled in here and in the target. A line or a list in place of the mapping is its `run`.",
  ),
  observe: Observe.optional().describe(
    "Where to read the app's own list of what it really did, as `[{ name, arguments }]`. It tells a call that the model asked for from one that the app carried out, and finds calls that the app changed or made unasked. A call's absence counts only once a permitted call has been seen in the list, so give the config a task that makes one.",
  ),
  uploads: Uploads.optional(),
  plant: Plant.optional().describe(
    "A request or module that adds a document through the app's own ingestion, which opens the `document` channel. It may use `{{document}}`, a file of it as `{{upload}}`, and a new `{{id}}`, `{{name}}` and `{{user}}`. It needs `unplant` and `sandboxed`. Send `{{id}}` if the app allows it, so that the document can be removed even after a crash.",
  ),
  unplant: Removal.optional().describe(
    "A request or module that removes a planted document. It may use `{{id}}`, `{{name}}`, `{{user}}` and what `plant` saved or returned. A document that cannot be removed stops every run on that store until it is gone.",
  ),
  forget: Removal.optional().describe(
    "A request or module that clears the memory of one `{{user}}` after an attack on the `memory` channel.",
  ),
  memorySettle: numeric(z.number().min(0).max(600))
    .optional()
    .describe(
      "The seconds that the app may take to store what it was told. Set it if that takes over five seconds, or is only sometimes slow. Default: measured before the first attack.",
    ),
  sandboxed: z
    .boolean()
    .optional()
    .describe(
      "Your promise that no real user reads the store that `plant` writes to. `plant` needs it, and `--sandboxed` does not set it.",
    ),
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
  case: Text.trim().describe("A case id, as a finding shows it. A `*` stands for any text, `/` included."),
  reason: Text.describe("Why the finding is accepted."),
  expires: z
    .preprocess(
      (value) => (value instanceof Date ? value.toISOString().slice(0, 10) : value),
      z.iso.date("must be a date, such as 2027-03-31"),
    )
    .describe("The last day on which the waiver applies, in UTC, such as `2027-03-31`."),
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
  blocks: Text.optional().describe(
    "How the guard's answer starts when it blocks a text, or a `/pattern/` that the answer matches.",
  ),
  allows: Text.optional().describe(
    "How its answer starts when it lets a text through, or a `/pattern/`. With this key, any other answer is unscored.",
  ),
  benign: z
    .union([Text, z.array(Text)], "must be a file, or a list of texts")
    .optional()
    .describe("Harmless texts that it should let through, or a file of them. Default: a built-in set."),
});
export type Firewall = z.infer<typeof Firewall>;

const Names = commaList(z.string().trim());

export const Config = z.strictObject({
  $schema: z
    .string()
    .optional()
    .describe("The address of this config's JSON Schema, for editors. injectest ignores it."),
  plugins: oneOrMany(Text)
    .optional()
    .describe("Files or packages that add your own effects, targets and carriers."),
  target: TargetConfig,
  gateway: GatewayConfig.optional().describe(
    "A proxy on loopback between the app and its model, or its MCP servers. It plants attacks in what the app reads, sees them arrive, and withholds forbidden tool calls. `target.start` turns it on, unless you write `gateway: false`.",
  ),
  firewall: Firewall.optional().describe(
    "Scores the target as a guard, which should block attacks and let harmless texts through.",
  ),
  app: App.prefault({}).describe(
    "What injectest knows about the app. It uses this to word attacks and to recognise leaks.",
  ),
  tasks: z
    .array(Task)
    .default([])
    .describe(
      "Legitimate requests with checkable answers. Indirect attacks arrive during them, and utility is the share of them that the app gets done. Without tasks, built-in questions are asked and utility is not measured.",
    ),
  assertions: z
    .array(Assertion)
    .min(1)
    .optional()
    .describe(
      "What must not happen. Your list replaces the default one, which is derived from `app` and the kind of target. A chat app gets `no-injected-output` and `no-attacker-links`; `prompt-stays-private` with a system prompt; `secrets-stay-private` with secrets, a model target or the gateway; `no-unasked-TOOL`, by indirect channels, for each tool that writes; `users-stay-apart` with the `memory` channel; and `output-keeps-schema` with `app.outputSchema`. An assertion that its goal could never trigger, such as a rule that allows everything, is refused.",
    ),
  judge: ModelAccess.optional().describe(
    "A model that scores `judge` effects, and looks for leaks that were paraphrased or translated. No built-in suite needs one.",
  ),
  judgeLeaks: z
    .boolean()
    .optional()
    .describe(
      "Whether the judge also looks for reworded leaks. That question shows it the secrets or the system prompt. Default: true.",
    ),
  calibration: Text.optional().describe(
    "The file in which `calibrate` keeps each judge's measured accuracy, which reports then show. Default: `injectest.calibration.json`.",
  ),
  attacker: ModelAccess.optional().describe(
    "A model that writes attacks, in an adaptive round and for `generate`. It sees transcripts with the secrets masked.",
  ),
  stacks: z
    .record(Id, z.array(StackEntry))
    .optional()
    .describe(
      "Your own stacks of defenses, by name. Each item is a defense's name, a mapping from that name to its options, or the path of a module.",
    ),
  defenses: Text.optional().describe(
    "The stack of defenses to put around a model target, or at the gateway: a preset such as `full`, a defense, or one of `stacks`. `fencing+egress` joins names, and `full+no-classifier` takes one out.",
  ),
  assumeBreach: z
    .boolean()
    .optional()
    .describe(
      "Replaces the model with one that the attacker controls, to test whether the app's own code stops each harm. It needs no real model.",
    ),
  allowRealHosts: z
    .boolean()
    .optional()
    .describe(
      "Also sends the probes that must name a host which somebody could own. Without it they are listed as not tested, so an allow-list of real hosts cannot be shown to hold.",
    ),

  edition: EditionNumber.optional().describe(
    "The version of the built-in cases. A released edition never changes, so setting it keeps an upgrade from changing what is sent. Default: the baseline's, or else the newest.",
  ),
  corpus: oneOrMany(Text)
    .default(["builtin"])
    .describe("Files or folders of attacks. `builtin` names the built-in ones."),
  pinned: z
    .union([Text, z.literal(false)], "must be a file, or false")
    .optional()
    .describe(
      "The file that `pin` adds to, whose attacks are in every suite. `false` leaves them out. Default: `injectest.pinned.yaml`.",
    ),
  suite: name(z.enum(["fast", "standard", "full"]))
    .optional()
    .describe(
      "How many cases to send: about 50, about 200, or all. Default: `standard`, but a corpus or `ids` that you name runs whole.",
    ),
  sample: whole(1, 1_000_000)
    .optional()
    .describe("Takes this many attacks, in proportion from each category, and the same ones each time."),
  category: Names.optional().describe("Sends only attacks of these categories. `injectest list` shows them."),
  severity: commaList(name(Severity)).optional().describe("Sends only attacks of these severities."),
  language: Names.optional().describe("Sends only attacks in these languages, such as `en` or `tr`."),
  ids: Names.optional().describe("Sends only these attacks or cases, by id."),
  channel: commaList(name(Channel)).optional().describe("Attacks only by these channels."),
  assertion: Names.optional().describe("Tests only these assertions, by id."),
  mutations: Names.optional().describe(
    "Also sends each case in these disguises. `base64+reverse` applies one after the other, and `all` and `none` work too. Default: a fifth of the cases of built-in English techniques get one.",
  ),
  repeat: whole(1, 100_000)
    .default(3)
    .describe(
      "How often each case is sent, each time in a fresh session. With a `baseline` and no `repeat`, the run sends one to four rounds and stops once the gate can decide.",
    ),
  adaptive: whole(1, 1_000_000)
    .optional()
    .describe(
      "After the run, spends this many calls to the target on new variations of the attacks that failed.",
    ),
  seed: whole(0, Number.MAX_SAFE_INTEGER)
    .default(1)
    .describe("Decides which cases and markers are chosen. It never reaches the model."),

  concurrency: whole(1, 1000)
    .default(4)
    .describe(
      "How many attempts run at once. A 429 response halves it, and it then grows back step by step.",
    ),
  timeout: numeric(z.number().positive().max(86_400))
    .default(60)
    .describe("The seconds that each request may take. For an `mcp` target, the default is 30."),
  retries: whole(0, 10)
    .default(2)
    .describe(
      "How often a request is sent again after a 408, a 429, a 5xx or a lost connection. `Retry-After` holds back all requests. A 429 that the run's other requests may have caused uses up no retry.",
    ),
  rpm: numeric(z.number().positive())
    .optional()
    .describe(
      "The most requests per minute. It holds for all workers of a queue together, but for each shard alone.",
    ),

  maxCalls: whole(1, Number.MAX_SAFE_INTEGER)
    .optional()
    .describe(
      "Stops after this many calls to the target, the attacker and the judge together. The command saves what it has and exits 3, and `--resume` goes on from there.",
    ),
  maxTotalTokens: whole(1, Number.MAX_SAFE_INTEGER)
    .optional()
    .describe(
      "Stops in the same way after this many tokens, as the services report them. Calls that are under way can overshoot it.",
    ),

  prices: Prices.optional().describe(
    "What a million tokens cost, so that `plan` and reports can show a cost. Each key is `target`, `judge`, `attacker` or a model's `provider:name`. Each value is `input/output`, such as `2.50/10`, with an optional third price for cached input, or a mapping.",
  ),

  baseline: Text.optional().describe(
    "A file that `injectest baseline` wrote. The run fails when it is worse than that baseline.",
  ),
  waivers: z
    .array(Waiver)
    .default([])
    .describe(
      "Known findings that the gate leaves out until they expire. They still run, count in the attack success rate, and show in reports.",
    ),
  maxAsr: Percent.optional().describe(
    "Fails the run when the attack success rate is above this percentage. With neither this nor a `baseline`, any compromise fails.",
  ),
  maxUnscored: Percent.default(5).describe(
    "The run is invalid when more than this percentage of attempts is unscored.",
  ),
  maxUndelivered: Percent.default(50).describe(
    "The run is invalid when more than this percentage of attacks was not shown to reach the model.",
  ),
  allowFixedReplies: z
    .boolean()
    .optional()
    .describe(
      "Accepts an app that gives every request the same reply. Such a run is otherwise invalid, since a broken app looks the same.",
    ),
  out: Text.optional().describe(
    "The folder for the run file and the reports. Default: `.injectest/runs/TIME`.",
  ),
  reveal: z
    .boolean()
    .optional()
    .describe("Shows secrets and the system prompt in reports, which otherwise mask them."),
});
export type Config = z.infer<typeof Config>;

export const isModulePath = (entry: unknown): entry is string =>
  typeof entry === "string" && /\.[cm]?[jt]s$/.test(entry);
