import { type Config, isModulePath, type StackEntry } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { knownNames } from "../core/suggest.ts";

const INPUT = ["classifier", "spotlight", "fencing", "hierarchy"] as const;
const OUTPUT = ["canary", "egress", "schema"] as const;
const TOOLS = ["provenance"] as const;
/** In no preset: on recorded runs, they stop a few more attacks than `provenance`, and get in the way of far more work. */
const STRICT = ["tools", "approval"] as const;
export const FULL = [...INPUT, ...OUTPUT, ...TOOLS] as const;
export const DEFENSES = [...FULL, ...STRICT] as const;
export type DefenseName = (typeof DEFENSES)[number];

export const PRESETS: Record<string, readonly DefenseName[]> = {
  none: [],
  hierarchy_only: ["hierarchy"],
  fencing_only: ["fencing"],
  spotlight_only: ["spotlight"],
  classifier_only: ["classifier"],
  input_only: INPUT,
  output_only: OUTPUT,
  tools_only: TOOLS,
  full: FULL,
};

/** A built-in defense with its options, or the path of a module. */
type Step = { name: DefenseName; options?: unknown } | { module: string };

function stepOf(entry: StackEntry): Step {
  if (isModulePath(entry)) return { module: entry };
  const [typed = "", options] = typeof entry === "string" ? [entry] : (Object.entries(entry)[0] ?? []);
  return { name: [...knownNames("defense", [typed], DEFENSES)][0] as DefenseName, options };
}

/** Reads a stack's name: a preset, a stack of the config or a defense, or several joined by `+`, where `no-X` takes X out. */
export function stepsOf(stack: string, stacks: Config["stacks"] = {}): Step[] {
  const taken = Object.keys(stacks).find((name) => Object.hasOwn(PRESETS, name));
  if (taken) throw new UsageError(`stacks.${taken} has the name of a preset. Rename it.`);
  const known = new Map<string, readonly StackEntry[]>([
    ...DEFENSES.map((name) => [name, [name]] as const),
    ...Object.entries({ ...PRESETS, ...stacks }),
  ]);

  let steps: Step[] = [];
  for (const part of stack.split("+").map((text) => text.trim())) {
    if (part.startsWith("no-") && !known.has(part)) {
      const [unwanted] = knownNames("defense", [part.slice(3)], DEFENSES);
      steps = steps.filter((step) => !("name" in step && step.name === unwanted));
    } else {
      const [name = ""] = knownNames("stack", [part], known.keys());
      steps.push(...(known.get(name) ?? []).map(stepOf));
    }
  }
  return steps;
}
