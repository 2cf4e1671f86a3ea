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
