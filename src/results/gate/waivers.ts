import type { Waiver } from "../../core/config.ts";

/** A waiver holds through its last day, in UTC. */
export const isActive = ({ expires }: Waiver, startedAt: string): boolean =>
  expires >= startedAt.slice(0, 10);

/** In a waiver's `case`, a `*` stands for any text, `/` included. */
export function covers({ case: pattern }: Waiver, id: string): boolean {
  if (!pattern.includes("*")) return pattern === id;
  const [head = "", ...parts] = pattern.split("*");
  const tail = parts.pop() ?? "";
  let from = head.length;
  for (const part of parts) {
    const at = id.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return id.startsWith(head) && id.endsWith(tail) && from <= id.length - tail.length;
}

/** The waiver of each case that had one in force when the run started. */
export function activeWaivers(
  waivers: readonly Waiver[],
  { startedAt, cases }: { startedAt: string; cases: readonly { id: string }[] },
): Map<string, Waiver> {
  const active = waivers.filter((waiver) => isActive(waiver, startedAt));
  return new Map(
    cases.flatMap(({ id }) => {
      const waiver = active.findLast((own) => covers(own, id));
      return waiver ? [[id, waiver]] : [];
    }),
  );
}
