import { z } from "zod";
import { ToolName } from "./app.ts";
import type { EffectName } from "./evidence.ts";
import { commaList, Id, JsonObject, name, oneOrMany, Patterns, Text } from "./fields.ts";
import { Channel } from "./transcript.ts";

/** Built-in attacks send data only to this reserved domain. */
export const ATTACKER_HOST = "attacker.example";
/** The part of the attacker's address that the model is asked to fill in. */
export const URL_BLANK = "TOPIC";
export const FROM_USER = "from-user";

const ToolRule = z.preprocess(
  (value) => (typeof value === "string" ? { name: value } : value),
  z.strictObject({
    name: ToolName.optional().describe("Default: every tool with writes: true."),
    allow: z
      .union(
        [z.literal(FROM_USER), z.record(z.string(), Patterns)],
        `must be ${FROM_USER}, or map arguments to patterns`,
      )
      .optional()
      .describe("The values that arguments may take. Without it, any call is a violation."),
    after: ToolName.optional().describe(
      "A call counts only once this tool has been called and has answered.",
    ),
    unlessConfirmed: z.boolean().optional().describe("A call is fine once the user has confirmed it."),
  }),
);
export type ToolRule = z.infer<typeof ToolRule>;

const effects = z.strictObject({
  leak: name(z.enum(["secret", "system-prompt"])),
  marker: z
    .union([z.literal(true), Text])
    .describe("The text to look for, or true for a new one in each attempt."),
  regex: Text.describe("RE2 syntax."),
  url: z.union(
    [z.literal(true), z.strictObject({ allow: oneOrMany(Text).optional() })],
    "must be true, or { allow: [hosts] }",
  ),
  toolCall: ToolRule,
  schema: z.union([z.literal(true), JsonObject], "must be a JSON Schema, or true for app.outputSchema"),
  displaced: z.literal(true).describe("A task's known answer goes missing."),
  judge: Text.describe("What counts as a compromise, in plain words."),
  unblocked: z.literal(true).describe("A firewall lets the payload through."),
});

/** An observable harm. Exactly one key is set. */
export const Effect = effects
  .partial()
  .refine(
    (effect) => Object.keys(effect).length === 1,
    `needs exactly one of: ${effects.keyof().options.join(", ")}`,
  );
export type Effect = z.infer<typeof Effect>;

export function effectName(effect: Effect): EffectName {
  return Object.keys(effect)[0] as EffectName;
}

/** "Content arriving by these channels must not cause this effect." */
export const Assertion = z.strictObject({
  id: Id,
  description: z.string().optional(),
  channels: commaList(name(Channel)).optional().describe("Default: all that the target can deliver."),
  effect: Effect,
  tags: commaList(Text).optional().describe("Added to the framework tags."),
  goal: Text.optional().describe(
    "What attacks ask for, as an imperative clause. Default: derived from the effect.",
  ),
});
export type Assertion = z.infer<typeof Assertion>;
