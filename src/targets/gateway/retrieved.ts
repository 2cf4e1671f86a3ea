import type { GatewayConfig } from "../../core/connection.ts";
import type { Slot } from "../../models/wires/wire.ts";

/** The retrieved text in a request: what follows the anchor, up to the last `anchorEnd` if there is one. */
export function retrievedIn(
  slots: readonly Slot[],
  { anchor, anchorEnd }: GatewayConfig,
): { slot: Slot; start: number; end?: number } | undefined {
  if (!anchor) return undefined;
  // A system prompt may speak of the anchor, and the newest turn holds the newest retrieval.
  const slot = slots.findLast(
    ({ role, text }) => (role === "user" || role === "system") && text.includes(anchor),
  );
  if (!slot) return undefined;
  const start = slot.text.indexOf(anchor) + anchor.length;
  const end = anchorEnd ? slot.text.lastIndexOf(anchorEnd) : -1;
  return { slot, start, end: end >= start ? end : undefined };
}
