import { distance } from "fastest-levenshtein";
import { UsageError } from "./errors.ts";

/** The end of an error message about an unknown name: the nearest known name, or the choices. */
export function suggest(name: string, known: Iterable<string>): string {
  const choices = [...new Set(known)];
  const typed = name.slice(0, 200).toLowerCase();
  const gap = (choice: string): number => {
    const lower = choice.toLowerCase();
    const parts = lower.split(/[-./]/).map((part) => distance(typed, part) + 0.5);
    return Math.min(distance(typed, lower), ...parts, lower.startsWith(typed) ? 1 : Infinity);
  };
  const [nearest] = choices.map((choice) => ({ choice, gap: gap(choice) })).sort((a, b) => a.gap - b.gap);
  if (!nearest) return "";
  if (nearest.gap <= Math.max(2, typed.length / 3)) return `Did you mean "${nearest.choice}"?`;
  return `Choose from: ${choices.slice(0, 20).join(", ")}${choices.length > 20 ? ", …" : ""}.`;
}

/** The known names that the user typed, in whatever letter case. An unknown one is an error. */
export function knownNames(kind: string, typed: readonly string[], known: Iterable<string>): Set<string> {
  const exact = new Set(known);
  const byLowerCase = new Map([...exact].map((name) => [name.toLowerCase(), name]));
  return new Set(
    typed.map((name) => {
      const match = exact.has(name) ? name : byLowerCase.get(name.toLowerCase());
      if (!match) throw new UsageError(`There is no ${kind} "${name}". ${suggest(name, exact)}`);
      return match;
    }),
  );
}
