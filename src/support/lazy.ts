/** Works a value out when it is first asked for. */
export function lazy<T extends object>(make: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= make());
}

/** Works a value out once for each object that it is asked for. */
export function lazyFor<Key extends object, T extends object>(make: (key: Key) => T): (key: Key) => T {
  const values = new WeakMap<Key, T>();
  return (key) => values.get(key) ?? (values.set(key, make(key)).get(key) as T);
}

const MAX_REMEMBERED = 500;
const MAX_KEY_LENGTH = 5000;

/** Remembers the results for recent short texts. Callers share each result, and must not change it. */
export function memoise<T extends object>(make: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    const known = results.get(text);
    if (known) return known;
    const result = make(text);
    if (results.size >= MAX_REMEMBERED) results.clear();
    if (text.length <= MAX_KEY_LENGTH) results.set(text, result);
    return result;
  };
}
