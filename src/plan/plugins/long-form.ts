import { isRecord } from "../../core/json.ts";
import type { Plugins } from "../../core/plugin.ts";
import { EFFECT_NAMES } from "../../oracles/table.ts";
import { TargetSchema } from "../../targets/index.ts";

export const TARGET_KEYS = Object.keys(TargetSchema.shape);

/** Whether these keys of a config lead into the options of a plug-in's target or effect. */
export function isInOptions(keys: unknown[]): boolean {
  const [first, second, third] = keys.filter((key) => key !== "<<").map(String);
  if (first === "target") return second !== undefined && !TARGET_KEYS.includes(second);
  return first === "assertions" && second === "effect" && !EFFECT_NAMES.some((name) => name === third);
}

/** Moves a plug-in's own key under `plugin`, the one entry that a table has for them all. */
function underPlugin(value: unknown, names: ReadonlyMap<string, unknown>): unknown {
  if (!isRecord(value) || "plugin" in value) return value;
  const use = Object.keys(value).find((key) => names.has(key));
  if (use === undefined) return value;
  const { [use]: options, ...rest } = value;
  return { ...rest, plugin: options === true ? { use } : { use, options } };
}

/** A config's input, with plug-ins' effects and target in the form that the schema and run files use. */
export function inLongForm(input: unknown, { effects, targets }: Plugins): unknown {
  if (!isRecord(input)) return input;
  const assertions = Array.isArray(input.assertions)
    ? input.assertions.map((item) =>
        isRecord(item) ? { ...item, effect: underPlugin(item.effect, effects) } : item,
      )
    : input.assertions;
  return { ...input, target: underPlugin(input.target, targets), ...(assertions ? { assertions } : {}) };
}
