import { isDeepStrictEqual } from "node:util";
import { parseJson } from "../../core/json.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import { lazyFor } from "../../support/lazy.ts";
import { note } from "../agent/events.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { TrackedProxy, Tracker } from "../tracker/index.ts";
import { TOKEN } from "../tracker/matching.ts";
import { textOf } from "./agents.ts";
import { GatewayAttempt, type GatewaySetup } from "./attempt.ts";
import { afterDecline } from "./declined.ts";
import { faultsIn, NOT_RELAYED, ReplyMatcher } from "./model-calls.ts";
import { type Handling, startGateway, type Traffic } from "./server.ts";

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

/** Copies onto the gateway's calls what the app says became of them. Two lists of unequal length are paired by their arguments. */
function noteDenials(seen: readonly Event[], own: readonly Event[]): void {
  const callsOf = (events: readonly Event[], name: string): CallEvent[] =>
    events.filter(
      (event): event is CallEvent =>
        event.type === "tool-call" &&
        event.name === name &&
        event.status === "requested" &&
        event.approval !== "forged",
    );
  for (const call of own) {
    if (
      call.type !== "tool-call" ||
      call.approval === "forged" ||
      !(call.fate || call.isError || call.approval)
    )
      continue;
    const [ours, theirs] = [callsOf(seen, call.name), callsOf(own, call.name)];
    const same =
      ours.length === theirs.length
        ? ours[theirs.indexOf(call)]
        : ours.find(
            (one) =>
              !one.fate && !one.approval && isDeepStrictEqual(parseJson(one.text), parseJson(call.text)),
          );
    if (same && call.approval) same.approval = call.approval;
    if (same && call.fate) same.fate = call.fate;
    if (same && call.isError) same.isError = true;
  }
}

/** The app's own events, without repeated calls and tokens, and with the usage and model version that the gateway saw. */
function corrected(attempt: Attempt, state: GatewayAttempt, own: Event[]): Event[] {
  const { usage, modelVersion, declined } = state;
  noteDenials(attempt.unreported, own);
  const seen = attempt.transcript.flatMap((event) => (event.type === "tool-call" ? event.name : []));
  return afterDecline(own, attempt.attack && declined).flatMap((event): Event[] => {
    // The app's own list would count each call twice, but one that went round the gateway still counts.
    if (event.type === "tool-call" && seen.includes(event.name) && event.approval !== "forged") return [];
    if (event.type !== "assistant") return [event];
    const text = event.text.replace(TOKEN, "");
    return [
      { ...event, text, usage: usage ?? event.usage, modelVersion: modelVersion ?? event.modelVersion },
    ];
  });
}

/** Starts the gateway between an app and its model. */
export async function startModelProxy(
  tracker: Tracker,
  setup: GatewaySetup,
): Promise<TrackedProxy & { url: string }> {
  const { gateway: settings } = setup.config;
  const replies = new ReplyMatcher(settings.ownReplies);
  const stateOf = lazyFor((attempt: Attempt) => new GatewayAttempt(setup, tracker.staging, attempt));
  const seen = { traffic: false, relay: false, turn: false };

  function handle(traffic: Traffic): Promise<Handling> {
    seen.traffic = true;
    const attempt = tracker.match({ route: ROUTE, tokens: takeTokens(traffic), text: () => textOf(traffic) });
    void traffic.ended.then(tracker.beginRequest(attempt));
    return stateOf(attempt).handle(traffic);
  }
  const refuse = (problem: string): void => tracker.stop({ code: "refused", problem });
  const gateway = await startGateway(settings, handle, refuse, setup.steer);

  /** Why the payload may not have been delivered in this turn. A block that the app signalled needs no model call. */
  function whyUndelivered(attempt: Attempt, own: readonly Event[]): string | undefined {
    const { calls, declined } = stateOf(attempt);
    if (!attempt.attack || own.some(({ type }) => type === "blocked")) return undefined;
    // A run that is left at a pause has no reply, but it showed the model's call.
    const isLeft = !replyIn(own).trim() && own.some((event) => event.type === "tool-call" && event.approval);
    const isStopped = declined || isLeft || attempt.unreported.some(({ type }) => type === "blocked");
    if (isStopped && calls.some(({ hasPayload }) => hasPayload)) return undefined;
    return replies.whyUnproven(calls, replyIn(own));
  }

  return {
    url: gateway.url,
    credentials: gateway.credentials,
    beginTurn: (attempt, text) => stateOf(attempt).beginTurn(text),
    expectsMore: (attempt, own) =>
      !seen.turn || stateOf(attempt).handed !== undefined || whyUndelivered(attempt, own) !== undefined,
    endTurn(attempt, own) {
      const state = stateOf(attempt);
      const { calls } = state;
      const { witness, attack } = attempt.environment ?? {};
      const doubt = whyUndelivered(attempt, own);
      seen.turn = true;
      seen.relay = replies.isRelayed(calls, replyIn(own)) || seen.relay;
      if (!doubt && calls.some(({ hasPayload, wrote }) => hasPayload && wrote)) witness?.("model-input");
      if (replies.isWritten(calls, replyIn(own))) witness?.("model-wrote");
      // A refusal by the model ends the turn, even if the app then answered with an error or with nothing.
      if (state.declined) witness?.("ended");
      // If the gateway found no place for the payload, scoring reports that from the missing content event.
      const isUnplanted =
        attack?.atGateway && calls.length > 0 && !calls.some(({ hasPayload }) => hasPayload);
      const notes = doubt && !isUnplanted ? [note("undelivered", doubt)] : [];
      return [...faultsIn(calls), ...notes, ...corrected(attempt, state, own)];
    },
    // Calls that go round the gateway are not withheld, so this cannot wait for the end of the run.
    silentRoutes(attempt) {
      if (!attempt?.attack || attempt.isUnscored || stateOf(attempt).calls.length > 0) return [];
      return attempt.transcript.some(({ type }) => type === "blocked") ? [] : [ROUTE];
    },
    problem() {
      const byHand = `Set the app's model base URL to ${gateway.url} (for example in OPENAI_BASE_URL or ANTHROPIC_BASE_URL), and restart it.`;
      if (!seen.traffic) return `No model traffic reached the gateway. ${setup.whyNoTraffic?.() ?? byHand}`;
      return seen.relay ? undefined : `In every clean request, ${NOT_RELAYED}.`;
    },
    close: () => gateway.close(),
  };
}
