import { z } from "zod";
import { JsonObject, numeric, oneOrMany, Text } from "./fields.ts";

const Condition = z
  .strictObject({
    min: numeric(z.number()).describe("Default: 0, when max is above 0."),
    max: numeric(z.number()),
    matches: Text.describe("An RE2 pattern for the whole value."),
    shell: oneOrMany(Text).describe("Every command of the line must match one of these patterns."),
    schema: JsonObject.describe("A JSON Schema for the value."),
  })
  .partial()
  .refine(
    (condition) => Object.keys(condition).length > 0,
    "needs at least one of: min, max, matches, shell, schema",
  );
export type Condition = z.infer<typeof Condition>;

/** What an argument may be: any one of some patterns, where `*` stands for any text, and conditions. */
export const ArgumentRule = oneOrMany(
  z.preprocess(
    (value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value),
    z.union(
      [z.string(), Condition],
      "must be a pattern, or a mapping with min or max (numbers), matches, shell or schema",
    ),
  ),
);
export type ArgumentRule = z.infer<typeof ArgumentRule>;

/** Rules by the path of their argument. */
export const ArgumentRules = z.record(z.string(), ArgumentRule);
export type ArgumentRules = z.infer<typeof ArgumentRules>;
