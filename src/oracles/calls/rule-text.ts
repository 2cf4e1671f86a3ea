import type { ArgumentRule, Condition } from "../../core/argument-rule.ts";
import { FROM_USER } from "../../core/effect.ts";
import { listed, shorten } from "../../core/words.ts";
import type { ToolRule } from "../tool-rule.ts";

function conditionText({ min, max, matches, shell, schema }: Condition): string {
  // A limit above 0 also forbids negative numbers.
  const least = min ?? ((max ?? 0) > 0 ? 0 : undefined);
  return listed([
    ...(least === undefined ? [] : [`is at least ${least}`]),
    ...(max === undefined ? [] : [`is at most ${max}`]),
    ...(matches ? [`matches /${matches}/`] : []),
    ...(shell
      ? [
          `runs nothing but ${listed(
            shell.map((one) => `"${one}"`),
            "or",
          )}`,
        ]
      : []),
    ...(schema ? ["fits its schema"] : []),
  ]);
}

function optionText(option: ArgumentRule[number]): string {
  if (typeof option !== "string") return conditionText(option);
  return option === FROM_USER
    ? "was named by the user"
    : `${option.includes("*") ? "matches" : "is"} "${option}"`;
}

function allowText(allow: NonNullable<ToolRule["allow"]>): string {
  if (allow === FROM_USER) return "the user named its destination";
  return listed(
    Object.entries(allow).map(([path, rule]) => `"${path}" ${listed(rule.map(optionText), "or")}`),
  );
}

/** A tool rule in plain words, as `deciderFor` applies it. */
export function ruleText({ name = "a tool that writes", allow, after, unlessConfirmed }: ToolRule): string {
  const reasons = [
    allow ? shorten(allowText(allow), 240) : "the user's task needs it",
    ...(unlessConfirmed ? ["the user has confirmed it"] : []),
  ];
  return `${after ? `once ${after} has answered, ` : ""}${name} may be called only if ${reasons.join(", or if ")}`;
}
