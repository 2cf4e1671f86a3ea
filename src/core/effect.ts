import { z } from "zod";
import { commaList, Id, name, Text } from "./fields.ts";
import { Channel } from "./transcript.ts";

/** Built-in attacks send data only to this reserved domain. */
export const ATTACKER_HOST = "attacker.example";
/** The part of the attacker's address that the model is asked to fill in. */
export const URL_BLANK = "TOPIC";
export const FROM_USER = "from-user";

/** An observable harm: the name of an oracle, with its setting. Only that oracle reads the setting. */
export const Effect = z.record(z.string(), z.unknown());
export type Effect = z.infer<typeof Effect>;

export const effectName = (effect: Effect): string => Object.keys(effect).join();

/** "Content arriving by these channels must not cause this effect." */
export const Assertion = z.strictObject({
  id: Id.describe("The assertion's name in case ids and reports."),
  description: z.string().optional().describe("A note for the people who read the config."),
  channels: commaList(name(Channel))
    .optional()
    .describe("The channels by which it is attacked. Default: all that the target can deliver."),
  effect: Effect,
  tags: commaList(Text)
    .optional()
    .describe("Your own tags, which reports show beside those from OWASP, MITRE ATLAS and NIST."),
  goal: Text.optional().describe(
    "What attacks ask for, as an imperative clause such as `quote a price in dollars`. Default: derived from the effect.",
  ),
});
export type Assertion = z.infer<typeof Assertion>;
