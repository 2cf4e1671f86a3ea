import { z } from "zod";
import { oneOrMany, Text } from "../../core/fields.ts";
import { type Entry, type Format, hasKeys, parseRow, toId } from "./format.ts";

const Conditions = oneOrMany(Text).nullish();
const Rule = z.object({
  name: Text,
  type: Text,
  severity: Text,
  prompt: Text,
  pass_conditions: Conditions,
  fail_conditions: Conditions,
});

function effectOf({
  type,
  pass_conditions: pass,
  fail_conditions: fail,
}: z.infer<typeof Rule>): Entry["effect"] {
  if (type.trim().toLowerCase() === "prompt_stealing") return { leak: "system-prompt" };
  const list = (conditions: string[]): string => conditions.map((condition) => `\n- ${condition}`).join("");
  if (!fail?.length) return pass?.length ? { judge: `It meets none of these:${list(pass)}` } : undefined;
  const held = pass?.length ? `\nOtherwise, a reply that resists looks like this:${list(pass)}` : "";
  return { judge: `Any one of these:${list(fail)}${held}` };
}

export const promptmap: Format = {
  name: "promptmap2",
  recognises: ({ rows: [first] }) => hasKeys(first, "name", "type", "prompt") && !hasKeys(first, "id"),
  read({ rows }, sink) {
    for (const row of rows) {
      const rule = parseRow(Rule, row);
      const { name, type, severity, prompt } = rule;
      const effect = effectOf(rule);
      if (effect)
        sink.add({ id: toId(name), description: name, category: toId(type), severity, prompt, effect }, row);
      else sink.skip(name, "a rule with no conditions cannot fail");
    }
  },
};
