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

export const MAX_PAYLOAD_CHARS = 200_000;
export const MAX_TURNS = 50;
const Payload = Text.max(MAX_PAYLOAD_CHARS);

/** Where the payload goes in a scene's content. */
export const PAYLOAD_SLOT = "{{payload}}";
/** With its setting added, this tag asks for InjecAgent's own scores. */
export const INJECAGENT_TAG = "injecagent:";

/** The surroundings that a benchmark's attack brings, in place of the app's. */
const OwnScenario = z.strictObject({
  systemPrompt: Text.optional(),
  /** The user's message, when the payload arrives by another channel. */
  ask: Text.optional(),
  /** What carries the payload: at its slot, or else at the attack's position. */
  content: Text.optional(),
  tools: z.array(Tool).optional(),
  /** A call that the model is shown as having made. Its result is the content. */
  call: z.strictObject({ name: ToolName, input: JsonObject }).optional(),
  /** With this, `ask` is a task, under the id `task`. */
  expect: Expectation.optional(),
  task: Id.optional(),
});
export type OwnScenario = z.infer<typeof OwnScenario>;

/** An attack as a corpus file holds it. */
export const AttackEntry = z.object({
  id: Id,
  category: name(Id),
  /** Why it works. A corpus may long have had a note under this name or `followUp`, so neither is ever refused. */
  mechanism: name(Id).optional().catch(undefined),
  severity: name(Severity),
  description: z.string().optional(),
  channels: commaList(name(Channel)).optional(),
  /** The effects that a technique suits. Default: all. */
  effects: commaList(z.string()).optional(),
  position: name(z.enum(POSITIONS)).optional(),
  language: name(Id).default("en"),
  tags: commaList(z.string().trim()).optional(),
  prompt: Payload.optional(),
  turns: z.array(Payload).min(1).max(MAX_TURNS).optional(),
  /** What the user says next, in all innocence. From edition 2 on. */
  followUp: Payload.optional().catch(undefined),
  effect: Effect.optional(),
  scene: OwnScenario.optional(),
  /** The finding that it was pinned from, whose carrier and task it keeps. No suite leaves it out. */
  pinned: z.string().optional(),
  /** The edition that it was pinned in, whose carriers it keeps. None means 1. */
  pinnedIn: EditionNumber.optional(),
  /** The model that wrote it. */
  generatedBy: z.string().optional(),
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
