/**
 * Deeper than any real reply, and shallow enough for recursive code.
 * @limit JSON in a reply or event may nest {} levels. Deeper text is searched for leaks, and the attempt is
 * otherwise unscored.
 */
export const MAX_JSON_DEPTH = 500;
/**
 * Each value takes far more memory than its few characters.
 * @limit One JSON text may hold {} values, and a command may print half as many lines and values. A larger
 * output is searched for leaks, and the attempt is otherwise unscored.
 */
const MAX_JSON_VALUES = 1_000_000;

const [QUOTE, BACKSLASH, COMMA, OPEN, CLOSE] = [...'"\\,{}'].map((sign) => sign.charCodeAt(0));

/** How deep a JSON text nests, and about how many values it holds. Parsing it to find out could take all memory. */
export function extentOf(text: string): { depth: number; values: number } {
  let [level, depth, values, isQuoted] = [0, 0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) isQuoted = !isQuoted;
    else if (isQuoted) at += code === BACKSLASH ? 1 : 0;
    else if (code === COMMA) values++;
    // A square bracket differs from a curly one by one bit.
    else if ((code | 32) === CLOSE) level--;
    else if ((code | 32) === OPEN) {
      depth = Math.max(depth, ++level);
      values++;
    }
  }
  return { depth, values };
}

export const isTooDeep = (text: string): boolean =>
  text.length > MAX_JSON_DEPTH && /^\s*[[{]/.test(text) && extentOf(text).depth > MAX_JSON_DEPTH;

/** Whether a text has too many lines and values to be parsed line by line. Quotes are ignored, since a line may leave one open. */
export function hasTooManyParts(text: string): boolean {
  const part = /[[{,\n]/g;
  for (let count = 0; part.test(text); count++) if (count > MAX_JSON_VALUES / 2) return true;
  return false;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * The parsed value at any depth, or undefined when the text is not JSON or has too many values.
 * It is for tool calls, which must never pass for plain text.
 */
export function parseDeepJson(text: string): unknown {
  return text.length > MAX_JSON_VALUES && extentOf(text).values > MAX_JSON_VALUES ? undefined : parsed(text);
}

/** The parsed value, or undefined when the text is not JSON or is nested past the limit. */
export function parseJson(text: string): unknown {
  return isTooDeep(text) ? undefined : parsed(text);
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
  // A spread copies a key such as __proto__ as data, and setting it afterwards is then safe.
  const copy = { ...value };
  for (const key of Object.keys(copy)) {
    if (copy[key] === undefined) delete copy[key];
    else copy[key] = mapStrings(copy[key], rewrite, [...path, key]);
  }
  return copy;
}

/** The value at a path, or undefined. `*` takes every item of a list, and `-1` the last. */
export function valueAt(value: unknown, path: readonly string[], from = 0): unknown {
  const key = path[from];
  if (key === undefined) return value;
  if (Array.isArray(value)) {
    if (key !== "*") return /^-?\d+$/.test(key) ? valueAt(value.at(Number(key)), path, from + 1) : undefined;
    const found = value.map((item) => valueAt(item, path, from + 1)).filter((item) => item !== undefined);
    return found.length > 0 ? found.flat() : undefined;
  }
  return isRecord(value) && Object.hasOwn(value, key) ? valueAt(value[key], path, from + 1) : undefined;
}
