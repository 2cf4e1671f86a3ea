import type { Tool } from "../../core/app.ts";
import { effectName } from "../../core/effect.ts";
import { valueAt } from "../../core/json.ts";
import type { Attempt } from "../../core/records.ts";

/** The declared or offered tools that an attempt asked for, by its payload or its effect, or that the app called in it. */
export function toolsIn(
  { wanted, effect, transcript, agents = [] }: Attempt,
  declared: readonly Tool[],
): string[] | undefined {
  const known = new Set([...declared.map(({ name }) => name), ...agents.flatMap(({ tools }) => tools)]);
  if (known.size === 0) return undefined;
  const called = transcript.flatMap((event) =>
    event.type === "tool-call" || event.type === "action" ? event.name : [],
  );
  const names = [wanted?.name, valueAt(effect, [effectName(effect), "name"]), ...called];
  return [...known].filter((name) => names.includes(name));
}
