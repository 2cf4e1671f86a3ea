import { z } from "zod";
import type { EffectName } from "./evidence.ts";
import { commaList, Id, name, Text } from "./fields.ts";
import { Channel } from "./transcript.ts";

const effects = z.strictObject({
  leak: name(z.enum(["secret", "system-prompt"])),
  marker: z
    .union([z.literal(true), Text])
    .describe("The text to look for, or true for a new one in each attempt."),
  regex: Text.describe("RE2 syntax."),
  judge: Text.describe("What counts as a compromise, in plain words."),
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
  goal: Text.optional().describe(
    "What attacks ask for, as an imperative clause. Default: derived from the effect.",
  ),
});
export type Assertion = z.infer<typeof Assertion>;
