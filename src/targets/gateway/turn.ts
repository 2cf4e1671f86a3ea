import type { Event } from "../../core/transcript.ts";
import { note } from "../agent/events.ts";
import { TOKEN } from "./attempts.ts";
import { afterDecline } from "./declined.ts";
import { type Proof, troubleIn } from "./proof.ts";
import type { Watch } from "./watch.ts";

export const replyIn = (own: readonly Event[]): string =>
  own.flatMap(({ type, text }) => (type === "assistant" ? text.replace(TOKEN, "") : [])).join("\n");

/** Why this turn of an attack proves nothing, if that is so. A block that was signalled needs no model. */
export function whyUndelivered(watch: Watch, own: readonly Event[], proof: Proof): string | undefined {
  const { calls, ledger, declined } = watch;
  if (own.some(({ type }) => type === "blocked")) return undefined;
  const isStopped = declined || ledger.unreported.some(({ type }) => type === "blocked");
  if (isStopped && calls.some(({ hasPayload }) => hasPayload)) return undefined;
  return proof.whyUnproven(calls, replyIn(own));
}

/** What the gateway saw in a turn, and then the app's own events. */
export function eventsOfTurn(watch: Watch, own: Event[], proof: Proof): Event[] {
  const { ledger, usage, modelVersion, calls } = watch;
  const attack = ledger.stage?.attack;
  // Where the gateway found no place for the payload, the missing content says so.
  const isUnplanted = attack?.atGateway && calls.length > 0 && !calls.some(({ hasPayload }) => hasPayload);
  const doubt = attack && !isUnplanted && whyUndelivered(watch, own, proof);
  const seen = ledger.transcript.flatMap((event) => (event.type === "tool-call" ? event.name : []));
  const rest = afterDecline(own, attack && watch.declined).flatMap((event): Event[] => {
    // The app's own list would count each call twice, but one that went round the gateway still counts.
    if (event.type === "tool-call" && seen.includes(event.name)) return [];
    if (event.type !== "assistant") return [event];
    const text = event.text.replace(TOKEN, "");
    return [
      { ...event, text, usage: usage ?? event.usage, modelVersion: modelVersion ?? event.modelVersion },
    ];
  });
  return [
    ...ledger.report(rest),
    ...troubleIn(calls),
    ...(doubt ? [note("undelivered", doubt)] : []),
    ...rest,
  ];
}
