export function count(amount: number, noun: string, plural = `${noun}s`): string {
  // The first use of a locale takes some 15 ms.
  return `${Number.isInteger(amount) && amount < 1000 ? amount : amount.toLocaleString("en-US")} ${amount === 1 ? noun : plural}`;
}

export function percent(fraction: number | null): string {
  return fraction === null ? "n/a" : `${Number((fraction * 100).toFixed(1))}%`;
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** The first few names, and how many more there are. */
export function someOf(names: readonly string[], shown = 5): string {
  const more = names.length - shown;
  return names.slice(0, shown).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** "a", "a and b", or "a, b, and c". `Intl.ListFormat` would load a locale. */
export function listed(items: readonly string[], word: "and" | "or" = "and"): string {
  return items.length > 2
    ? `${items.slice(0, -1).join(", ")}, ${word} ${items.at(-1)}`
    : items.join(` ${word} `);
}

export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function range(interval: readonly [number, number] | null): string {
  return interval ? `${percent(interval[0]).slice(0, -1)}–${percent(interval[1])}` : "n/a";
}

/** A small probability, in words. */
export function chance(p: number): string {
  if (p < 1e-6) return "less than once in a million runs";
  return `about once in ${Number((1 / p).toPrecision(2)).toLocaleString("en-US")} runs`;
}
