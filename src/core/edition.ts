import { whole } from "./fields.ts";
import { draw, pick } from "./hash.ts";

/** An edition is a version of the cases. Once released it is frozen, and what is new goes into the next. */
export const NEWEST_EDITION = 2;
export const EDITIONS: number[] = Array.from({ length: NEWEST_EDITION }, (_item, index) => index + 1);
export const Edition = whole(1, NEWEST_EDITION);

/** What was stored before there were editions names none. */
export const editionOf = ({ edition }: { edition?: number }): number => edition ?? 1;

/** An entry of a table that cases are made from. */
export interface Dated {
  /** Choices rest on it, so it never changes. */
  name: string;
  /** The edition that it came in. */
  since: number;
}

export function inEdition<T extends { since?: number }>(items: readonly T[], edition: number): T[] {
  return items.filter(({ since = 1 }) => since <= edition);
}

/**
 * One of an edition's entries, each as likely as another, and the same for the same keys.
 * A new entry takes its share of the keys, and every other key keeps what it had.
 */
export function choose<T extends Dated>(
  items: readonly T[],
  edition: number,
  ...keys: (string | number)[]
): T {
  const offered = inEdition(items, edition);
  const first = inEdition(items, 1);
  if (offered.length > first.length) {
    const rank = ({ name }: T): number => draw(...keys, name);
    const winner = offered.reduce((best, item) => (rank(item) > rank(best) ? item : best));
    if (winner.since > 1) return winner;
  }
  // Edition 1 chose by place in the table, so its entries keep their order.
  return pick(first, ...keys);
}
