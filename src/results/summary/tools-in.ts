import type { Tool } from "../../core/app.ts";
import { effectName } from "../../core/effect.ts";
import { valueAt } from "../../core/json.ts";
import type { Attempt } from "../../core/records.ts";

/** The declared tools that an attempt asked for, by its payload or its effect, or that the app called in it. */
export function toolsIn(
  { wanted, effect, transcript }: Attempt,
  declared: readonly Tool[],
): string[] | undefined {
  if (declared.length === 0) return undefined;
  const called = transcript.flatMap((event) =>
    event.type === "tool-call" || event.type === "action" ? event.name : [],
  );
  const names = [wanted?.name, valueAt(effect, [effectName(effect), "name"]), ...called];
  return declared.map(({ name }) => name).filter((name) => names.includes(name));
}
