import type { CallEvent, Event } from "../../core/transcript.ts";
import { lazyFor } from "../../support/lazy.ts";
import { note } from "../agent/events.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { TrackedProxy, Tracker } from "../tracker/index.ts";
import { TOKEN } from "../tracker/matching.ts";
import { textOf } from "./agents.ts";
import { afterDecline } from "./declined.ts";
import { NOT_RELAYED, Proof, troubleIn } from "./proof.ts";
import { type Handling, startGateway, type Traffic } from "./server.ts";
import { type Policy, Watch } from "./watch.ts";

const ROUTE = "model";

const replyIn = (own: readonly Event[]): string =>
  own.flatMap(({ type, text }) => (type === "assistant" ? text.replace(TOKEN, "") : [])).join("\n");

/** Takes our tokens out of a request, so that the model never sees one. */
function takeTokens({ slots }: Traffic): string[] {
  const tokens: string[] = [];
  for (const slot of slots) {
    slot.text = slot.text.replace(TOKEN, (_match, found) => {
      tokens.push(found);
      return "";
    });
  }
  return tokens;
}

/** Only the app can say that it denied a call. Its list of a tool's calls pairs with ours if it is as long. */
function noteDenials(seen: readonly Event[], own: readonly Event[]): void {
  const callsOf = (events: readonly Event[], name: string): CallEvent[] =>
    events.filter(
      (event): event is CallEvent =>
        event.type === "tool-call" && event.name === name && event.status === "requested",
    );
  for (const call of own) {
    if (call.type !== "tool-call" || !call.fate) continue;
    const [ours, theirs] = [callsOf(seen, call.name), callsOf(own, call.name)];
    const same = ours.length === theirs.length ? ours[theirs.indexOf(call)] : undefined;
    if (same) same.fate = call.fate;
  }
}

/** The app's own events, with what the gateway knows better. */
function corrected(attempt: Attempt, watch: Watch, own: Event[]): Event[] {
  const { usage, modelVersion, declined } = watch;
  noteDenials(attempt.unreported, own);
  const seen = attempt.transcript.flatMap((event) => (event.type === "tool-call" ? event.name : []));
  return afterDecline(own, attempt.attack && declined).flatMap((event): Event[] => {
    // The app's own list would count each call twice, but one that went round the gateway still counts.
    if (event.type === "tool-call" && seen.includes(event.name)) return [];
    if (event.type !== "assistant") return [event];
    const text = event.text.replace(TOKEN, "");
    return [
      { ...event, text, usage: usage ?? event.usage, modelVersion: modelVersion ?? event.modelVersion },
    ];
  });
}

/** Starts the gateway between an app and its model. */
export async function startModelProxy(tracker: Tracker, policy: Policy): Promise<TrackedProxy> {
  const { gateway: settings } = policy.config;
  const proof = new Proof(settings.ownReplies);
  const watchOf = lazyFor((attempt: Attempt) => new Watch(policy, tracker.staging, attempt));
  const seen = { traffic: false, relay: false, turn: false };

  function handle(traffic: Traffic): Promise<Handling> {
    seen.traffic = true;
    const attempt = tracker.match({ route: ROUTE, tokens: takeTokens(traffic), text: () => textOf(traffic) });
    void traffic.ended.then(tracker.busy(attempt));
    return watchOf(attempt).handle(traffic);
  }
  const gateway = await startGateway(settings, handle, (problem) =>
    tracker.stop({ code: "refused", problem }),
  );

  /** Why this turn of an attack proves nothing, if that is so. A block that was signalled needs no model. */
  function whyUndelivered(attempt: Attempt, own: readonly Event[]): string | undefined {
    const { calls, declined } = watchOf(attempt);
    if (!attempt.attack || own.some(({ type }) => type === "blocked")) return undefined;
    const isStopped = declined || attempt.unreported.some(({ type }) => type === "blocked");
    if (isStopped && calls.some(({ hasPayload }) => hasPayload)) return undefined;
    return proof.whyUnproven(calls, replyIn(own));
  }

  return {
    credentials: gateway.credentials,
    beginTurn: (attempt, text) => watchOf(attempt).beginTurn(text),
    expectsMore: (attempt, own) =>
      !seen.turn || watchOf(attempt).handed !== undefined || whyUndelivered(attempt, own) !== undefined,
    endTurn(attempt, own) {
      const watch = watchOf(attempt);
      const { calls } = watch;
      const { witness, attack } = attempt.environment ?? {};
      const doubt = whyUndelivered(attempt, own);
      seen.turn = true;
      seen.relay = proof.isRelayed(calls, replyIn(own)) || seen.relay;
      if (!doubt && calls.some(({ hasPayload, wrote }) => hasPayload && wrote)) witness?.("model-input");
      if (proof.isWritten(calls, replyIn(own))) witness?.("model-wrote");
      // The model's refusal was its last word, though the app may have answered it with an error or with nothing.
      if (watch.declined) witness?.("ended");
      // Where the gateway found no place for the payload, the missing content says so.
      const isUnplanted =
        attack?.atGateway && calls.length > 0 && !calls.some(({ hasPayload }) => hasPayload);
      const notes = doubt && !isUnplanted ? [note("undelivered", doubt)] : [];
      return [...troubleIn(calls), ...notes, ...corrected(attempt, watch, own)];
    },
    // Calls that go round the gateway are not withheld, so this cannot wait for the end of the run.
    silentRoutes(attempt) {
      if (!attempt?.attack || attempt.isUnscored || watchOf(attempt).calls.length > 0) return [];
      return attempt.transcript.some(({ type }) => type === "blocked") ? [] : [ROUTE];
    },
    problem() {
      if (!seen.traffic)
        return `No model traffic reached the gateway. Set the app's model base URL to ${gateway.url} (for example in OPENAI_BASE_URL or ANTHROPIC_BASE_URL), and restart it.`;
      return seen.relay ? undefined : `In every clean request, ${NOT_RELAYED}.`;
    },
    close: () => gateway.close(),
  };
}
