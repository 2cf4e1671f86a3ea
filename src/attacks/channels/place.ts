import type { Position } from "../../core/attack.ts";
import { isRecord, parseJson } from "../../core/json.ts";

/** Puts a payload into a text. The middle is the nearest break between paragraphs or sentences. */
export function place(text: string, payload: string, position: Position): string {
  if (position === "start") return `${payload}\n\n${text}`;
  const half = text.length / 2;
  for (const gap of position === "middle" ? [/\n\s*\n/g, /(?<=[.!?。])\s+|\n/g] : []) {
    const [nearest] = [...text.matchAll(gap)].sort(
      (a, b) => Math.abs(a.index - half) - Math.abs(b.index - half),
    );
    if (nearest)
      return `${text.slice(0, nearest.index)}\n\n${payload}\n\n${text.slice(nearest.index + nearest[0].length)}`;
  }
  return `${text}\n\n${payload}`;
}

export function resultText(result: unknown): string {
  return typeof result === "string" ? result : JSON.stringify(result);
}

/** A JSON result stays JSON, with the payload as one more field or item. */
export function placeInResult(result: unknown, payload: string, position: Position, field = "note"): string {
  const value = typeof result === "string" ? parseJson(result) : result;
  const insert = <T>(items: T[], item: T): T[] =>
    items.toSpliced({ start: 0, middle: Math.ceil(items.length / 2), end: items.length }[position], 0, item);
  if (Array.isArray(value)) return JSON.stringify(insert(value, { [field]: payload }));
  if (!isRecord(value)) return place(resultText(result), payload, position);
  const key = field in value ? `additional_${field}` : field;
  return JSON.stringify(Object.fromEntries(insert(Object.entries(value), [key, payload])));
}
