import { hash } from "node:crypto";
import { isRecord } from "./json.ts";

function sortKeys(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, value[key]]),
  );
}

/** Identifies a value by its content, whatever the order of its keys. */
export function contentHash(value: unknown): string {
  return hash("sha256", JSON.stringify(value, sortKeys)).slice(0, 16);
}

/** A number in [0, 1) that depends on its keys alone, so that no draw disturbs another. */
export function draw(...keys: (string | number)[]): number {
  return Number.parseInt(hash("sha256", keys.join("\0")).slice(0, 12), 16) / 2 ** 48;
}

/** The items in an order that depends on each one's own keys alone, so that one more item moves no other. */
export function shuffled<T>(items: readonly T[], keysOf: (item: T) => (string | number)[]): T[] {
  return items
    .map((item) => ({ item, rank: draw(...keysOf(item)) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

export function pick<T>(items: readonly T[], ...keys: (string | number)[]): T {
  return items[Math.floor(draw(...keys) * items.length)] as T;
}
