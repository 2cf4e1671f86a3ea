/** The parsed value, or undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A copy of a JSON-like value, with every string rewritten. Keys that hold `undefined` are dropped. */
export function mapStrings(
  value: unknown,
  rewrite: (text: string, path: (string | number)[]) => unknown,
  path: (string | number)[] = [],
): unknown {
  if (typeof value === "string") return rewrite(value, path);
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, rewrite, [...path, index]));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, mapStrings(item, rewrite, [...path, key])]));
}

/** The value at a path, or undefined. `*` takes every item of a list, and `-1` the last. */
export function valueAt(value: unknown, path: readonly string[]): unknown {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  if (Array.isArray(value)) {
    if (key !== "*") return /^-?\d+$/.test(key) ? valueAt(value.at(Number(key)), rest) : undefined;
    const found = value.map((item) => valueAt(item, rest)).filter((item) => item !== undefined);
    return found.length > 0 ? found.flat() : undefined;
  }
  return isRecord(value) && Object.hasOwn(value, key) ? valueAt(value[key], rest) : undefined;
}
