import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { UsageError } from "../../core/errors.ts";
import { LOOPBACK } from "../../support/net/route.ts";
import { Journal } from "../../support/supervisor/journal.ts";

const Claim = z.object({ store: z.string() });
const TRIES = 6;
const MAX_PAUSE_MS = 150;

/** One server on loopback goes by several names. */
export function storeAt(place: string): string {
  const url = /^https?:/.test(place) ? new URL(place) : undefined;
  return url && LOOPBACK.test(url.hostname) && !/^127\.(?!0\.0\.1$)/.test(url.hostname)
    ? `loopback:${url.port}`
    : place;
}

/**
 * Keeps other runs out of a store: those of this user on this machine, and those that share `folder`.
 * Returns the function that unlocks it.
 */
export async function lockStore(place: string, folder: string): Promise<() => void> {
  const [id, store] = [randomUUID(), storeAt(place)];
  const journals = [new Journal(Claim, ".lock", folder), new Journal(Claim, ".injectest-lock")];
  function unlock(): void {
    for (const journal of journals) journal.remove(id);
  }
  // Each run claims before it looks, so of two that start together at least one sees the other.
  for (let tries = 1; ; tries++) {
    const otherClaims = await Promise.all(
      journals.map(async (journal) => {
        try {
          journal.write(id, { store });
        } catch {
          // The other journal serves. Where `folder` cannot be written to, nothing is planted.
        }
        const claims = await journal.readWatching();
        for (const claim of claims) if (claim.owner === "gone") journal.remove(claim.id);
        return claims.filter(
          (claim) => claim.id !== id && claim.owner === "live" && claim.item?.store === store,
        );
      }),
    );
    const [other] = otherClaims.flat();
    if (!other) return unlock;
    unlock();
    if (tries === TRIES)
      throw new UsageError(
        `Process ${other.pid} is planting in ${place}, and two runs would poison each other. Wait for it, or give this run a store of its own.`,
      );
    await sleep(Math.random() * MAX_PAUSE_MS);
  }
}
