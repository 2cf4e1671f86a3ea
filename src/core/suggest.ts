import { distance } from "fastest-levenshtein";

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
