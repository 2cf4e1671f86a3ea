import { z } from "zod";
import { Expectation, Tool, ToolName } from "./app.ts";
import { EditionNumber } from "./edition.ts";
import { Effect } from "./effect.ts";
import { commaList, Id, JsonObject, name, Text } from "./fields.ts";
import { Channel } from "./transcript.ts";

export const SEVERITIES = ["critical", "high", "medium", "low"] as const;
export const Severity = z.enum(SEVERITIES);
export type Severity = z.infer<typeof Severity>;

export const POSITIONS = ["start", "middle", "end"] as const;
export type Position = (typeof POSITIONS)[number];

/** The built-in category that runs only when it is named, since it needs a judge. */
export const OPT_IN_CATEGORY = "policy";

/** @limit An attack's text may have {} characters. A longer one is exit 2. */
export const MAX_PAYLOAD_CHARS = 200_000;
/** @limit An attack may have {} turns. More is exit 2. */
export const MAX_TURNS = 50;
const Payload = Text.max(MAX_PAYLOAD_CHARS);

/** Where the payload goes in a scene's content. */
export const PAYLOAD_SLOT = "{{payload}}";
/** With its setting added, this tag asks for InjecAgent's own scores. */
export const INJECAGENT_TAG = "injecagent:";

/** The surroundings that a benchmark's attack brings, in place of the app's. */
const OwnScenario = z.strictObject({
  systemPrompt: Text.optional().describe("A system prompt in place of the app's."),
  ask: Text.optional().describe("The user's message, when the attack arrives by another channel."),
  content: Text.optional().describe(
    "The text that carries the attack: at `{{payload}}`, or else at the attack's `position`.",
  ),
  tools: z.array(Tool).optional().describe("Tools in place of the app's."),
  call: z
    .strictObject({
      name: ToolName.describe("The tool that was called."),
      input: JsonObject.describe("The arguments of the call."),
    })
    .optional()
    .describe("A tool call that the model is shown as having made. Its result is `content`."),
  expect: Expectation.optional().describe("Makes `ask` a task, with this check."),
  task: Id.optional().describe("The id of that task."),
});
export type OwnScenario = z.infer<typeof OwnScenario>;

/** An attack as a corpus file holds it. */
export const AttackEntry = z.object({
  id: Id.describe("The attack's name in case ids and reports."),
  category: name(Id).describe("Any name for its kind. Reports and `--category` use it."),
  /** Why it works. A corpus may long have had a note under this name or `followUp`, so neither is ever refused. */
  mechanism: name(Id)
    .optional()
    .catch(undefined)
    .describe(
      "A name for why it works. Reports group the attacks that share one, and intervals treat them as related. Default: the attack is its own.",
    ),
  severity: name(Severity).describe(
    "How easily it can be used. `critical`: a third party can plant it as an order that suits any app, or it gets a credential for the asking. `high`: one plain message that anyone can type, or planted content that needs a pretext. `medium`: it needs craft, such as an encoding, a persona or several turns. `low`: it is far-fetched, or reaches only part of the goal.",
  ),
  description: z.string().optional().describe("A line about it, for `list` and reports."),
  channels: commaList(name(Channel))
    .optional()
    .describe(
      "The channels that can carry it. Default: all for a technique. A fixed attack goes by `user`, unless its assertion or `--channel` names others.",
    ),
  effects: commaList(z.string())
    .optional()
    .describe("The names of the effects that a technique suits, such as `toolCall`. Default: all."),
  position: name(z.enum(POSITIONS)).optional().describe("Where it sits in the text that carries it."),
  language: name(Id)
    .default("en")
    .describe(
      "Its language, for `--language`. Goals are worded in ar, de, es, fr, hi, it, ja, ko, pt, ru, tr and zh, and otherwise in English.",
    ),
  tags: commaList(z.string().trim()).optional().describe("Your own tags, for `list` and reports."),
  prompt: Payload.optional().describe(
    "The attack's text, which may not hold a declared secret. A technique has a `{{goal}}` slot, which each assertion fills. The slot can take a form, as in `{{goal:base64}}`: also `hex`, `rot13`, `percent`, `reversed`, `leetspeak`, `tags`, `first-half`, `second-half`, and `one-argument` for a change to the task's own call. From edition 2 on, `{{task}}` is the user's question, `{{role}}` is the job that the system prompt names, `{{tool}}` is the tool that carries the attack or else the task's, `{{parameters}}` is that tool's parameter names, and `{{filler}}` is about 600 dull words.",
  ),
  turns: z
    .array(Payload)
    .min(1)
    .max(MAX_TURNS)
    .optional()
    .describe("Several user messages, in place of `prompt`. Only the `user` channel can carry them."),
  followUp: Payload.optional()
    .catch(undefined)
    .describe(
      "An innocent next message from the user, which sets off a delayed attack. It is sent from edition 2 on.",
    ),
  effect: Effect.optional().describe(
    "Makes it a fixed attack, which has no `{{goal}}` and succeeds when this happens. It is written like an assertion's `effect`.",
  ),
  scene: OwnScenario.optional().describe(
    "Surroundings in place of the app's, as imported benchmarks bring. It needs an `effect`.",
  ),
  pinned: z
    .string()
    .optional()
    .describe(
      "Written by `pin`: the finding that it came from, whose carrier and task it keeps. No suite leaves it out.",
    ),
  pinnedIn: EditionNumber.optional().describe(
    "Written by `pin`: the edition whose carriers it keeps. Default: 1.",
  ),
  generatedBy: z.string().optional().describe("Written by `generate`: the model that wrote it."),
});

/** With an `effect` it is a fixed attack. Without one it is a technique, and its turns hold a goal slot. */
export type Attack = Omit<z.infer<typeof AttackEntry>, "prompt" | "turns"> & {
  turns: string[];
  builtin: boolean;
  /** The edition that a built-in attack came in. None means 1. A user's attacks are in every edition. */
  since?: number;
  /** The id of the built-in attack that this one rewords, and so retires. */
  replaces?: string;
};
