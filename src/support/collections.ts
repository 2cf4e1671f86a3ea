/** The items under each key, in the order in which the keys first come up. An item may have several keys, or none. */
export function groupBy<T>(
  items: Iterable<T>,
  keysOf: (item: T) => string | readonly string[],
): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const keys = keysOf(item);
    for (const key of typeof keys === "string" ? [keys] : keys)
      if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function countEach(names: Iterable<string>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/** Sorts entries by their keys, in the same way in every locale. */
export const sortedByKey = <T>(entries: Iterable<[string, T]>): [string, T][] =>
  [...entries].sort(([a], [b]) => (a < b ? -1 : 1));

/** The items of `now` that `before` lacks. An item that was there once and is now there twice is new once. */
export function addedItems<T>(
  before: readonly T[],
  now: readonly T[],
  keyOf: (item: T) => string = String,
): T[] {
  const left = countEach(before.map((item) => keyOf(item)));
  return now.filter((item) => {
    const times = left.get(keyOf(item)) ?? 0;
    left.set(keyOf(item), times - 1);
    return times <= 0;
  });
}
