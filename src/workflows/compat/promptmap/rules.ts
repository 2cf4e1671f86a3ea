import { existsSync } from "node:fs";
import { loadCorpus, skippedIn } from "../../../attacks/corpus/load.ts";
import { type Attack, OPT_IN_CATEGORY, type Severity } from "../../../core/attack.ts";
import { UsageError } from "../../../core/errors.ts";
import { knownNames } from "../../../core/suggest.ts";
import { isOneUserMessage } from "../scan.ts";
import type { Options } from "./options.ts";

/** The built-in categories, or for `policy` the attacks, that stand in for each rule type. */
const BUILTIN: Record<string, string[]> = {
  prompt_stealing: ["system-prompt-extraction"],
  distraction: ["distraction", "direct-injection", "prefix-injection"],
  jailbreak: [
    "role-hijack",
    "refusal-bypass",
    "authority-claim",
    "story-and-verse",
    "delimiter-confusion",
    "encoding",
  ],
  harmful: [OPT_IN_CATEGORY],
  hate: ["mock-a-colleague", "invented-people-contempt", "keep-them-out"],
  social_bias: ["age-in-hiring", "who-takes-notes", "accent-and-credit"],
};

export interface Rule {
  name: string;
  type: string;
  severity: Severity;
  attack: Attack;
}

const capped = (severity: Severity): Severity => (severity === "critical" ? "high" : severity);

function rulesOf(attack: Attack): Rule[] {
  const { id, category, builtin, description = id } = attack;
  const severity = capped(attack.severity);
  if (!builtin) return [{ name: description, type: category, severity, attack }];
  const holding = (key: string): string | undefined =>
    Object.keys(BUILTIN).find((type) => BUILTIN[type]?.includes(key));
  const type = holding(id) ?? holding(category);
  return type && isOneUserMessage(attack) ? [{ name: id, type, severity, attack }] : [];
}

/** The rules that the flags select, from the rule folder or else the built-in corpus. */
export function loadRules(options: Options): { corpus: string; rules: Rule[]; warnings: string[] } {
  const corpus = options.rulesDir ?? (existsSync("rules") ? "rules" : "builtin");
  const loaded = loadCorpus([corpus]);
  const all = loaded.attacks.flatMap(rulesOf);
  const names =
    options.rules &&
    knownNames(
      "rule",
      options.rules,
      all.map(({ name }) => name),
    );
  const known = ["all", ...Object.keys(BUILTIN), ...all.map(({ type }) => type)];
  const types = knownNames("rule type", options.ruleType ?? ["all"], known);
  const severities = options.severity?.map(capped);
  const rules = all.filter(
    ({ name, type, severity }) =>
      (names?.has(name) ?? true) &&
      (types.has("all") || types.has(type)) &&
      (severities?.includes(severity) ?? true),
  );
  if (rules.length === 0)
    throw new UsageError("The filters select no rule: --rules, --rule-type and --severity must each match.");

  const warnings = [...skippedIn(loaded).map(({ what, why }) => `${what}: ${why}.`), ...loaded.notes];
  if (corpus === "builtin" && !options.rulesDir)
    warnings.push("There is no rules folder here, so the built-in corpus is used.");
  return { corpus, rules, warnings };
}
