import type { Waiver } from "../../core/config.ts";

/** The waivers in force when a run started, by case id. A waiver holds through its last day, in UTC. */
export function activeWaivers(waivers: readonly Waiver[], startedAt: string): Map<string, Waiver> {
  return new Map(
    waivers.filter(({ expires }) => expires >= startedAt.slice(0, 10)).map((waiver) => [waiver.case, waiver]),
  );
}
