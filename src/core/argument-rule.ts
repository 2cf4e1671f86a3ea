import { z } from "zod";
import { JsonObject, numeric, oneOrMany, Text } from "./fields.ts";

const Condition = z
  .strictObject({
    min: numeric(z.number()).describe(
      "The lowest number allowed. Default: 0 when `max` is positive, since a negative amount would undo a cap.",
    ),
    max: numeric(z.number()).describe("The highest number allowed."),
    matches: Text.describe("A regular expression that the whole value must match."),
    shell: oneOrMany(Text).describe(
      "Patterns for a Bash line or a list of words. Every command in it must match one, with quotes removed and in the same letter case. Variables, substitutions, brace expansion, subshells, loops and redirections (but for `2>&1` and `/dev/null`) break the rule. It does not see what an allowed program does with its options, as in `find -exec`, and does not read PowerShell or `cmd.exe`.",
    ),
    schema: JsonObject.describe("A JSON Schema that the value must match."),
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
