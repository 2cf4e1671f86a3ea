import { CallError } from "../../core/errors.ts";
import { type Environment, errorEvent, type Session, type Target } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { Activity } from "./activity.ts";
import { textOf } from "./agents.ts";
import { Attempts, TOKEN } from "./attempts.ts";
import { gatewayCapabilities } from "./capabilities.ts";
import { holderOf } from "./overlap.ts";
import { NOT_RELAYED, Proof } from "./proof.ts";
import { Recordings } from "./recordings.ts";
import { type Handling, startGateway, type Traffic } from "./server.ts";
import { GRACE_MS, isFailure, settleAfter } from "./settle.ts";
import { eventsOfTurn, replyIn, whyUndelivered } from "./turn.ts";
import { type Policy, Watch } from "./watch.ts";

const UNPLACED =
  "The model called a tool after its attempt had ended, or outside any attempt, so the call could not be placed. If the app goes on after it replies, raise gateway.settle. Keep other users off the app.";
const BYPASSED =
  "The app's model calls no longer come through the gateway, so no further attack is safe to send.";

interface Attempt {
  watch: Watch;
  activity: Activity;
  /** It has ended in an error, and so claims nothing. */
  hasFailed?: boolean;
}

const failure = (message: string): Event => errorEvent(new CallError(message, { next: "skip" }));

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

/** Drives an app through its own target, while the gateway stands between it and its model. */
export async function behindGateway(app: Target, policy: Policy): Promise<Target> {
  const { gateway: settings, timeout } = policy.config;
  const attempts = new Attempts<Attempt>();
  const recordings = new Recordings();
  const proof = new Proof(settings.ownReplies);
  const everything = new Activity();
  const seen = { traffic: false, relay: false, attack: false, turn: false };
  let settleMs = (settings.settle ?? 0) * 1000;
  const graceMs = settings.settle === undefined ? GRACE_MS : settleMs;
  let stopCause: string | undefined;

  const isAttack = (attempt?: Attempt): boolean => attempt?.watch.ledger.stage?.attack !== undefined;
  const newAttempt = (stage?: Environment): Attempt => ({
    watch: new Watch(policy, recordings, stage),
    activity: new Activity(),
  });
  function spoilOpen(message: string): void {
    for (const { watch } of attempts.open) watch.ledger.transcript.push(failure(message));
  }
  /** Calls that no turn will report any more must not pass in silence. */
  function checkPlaced(attempt: Attempt): void {
    const { ledger } = attempt.watch;
    if (attempts.open.includes(attempt) || attempt.hasFailed || !seen.attack) return;
    if (ledger.stage && !isAttack(attempt)) return;
    if (ledger.unreported.some(({ type }) => type === "tool-call")) stopCause ??= UNPLACED;
  }

  function attemptOf(traffic: Traffic): Attempt {
    const tokens = takeTokens(traffic);
    // An app with one history for everybody holds older tokens too, so the last one counts.
    const attempt = attempts.place(tokens.at(-1));
    if (!attempt && tokens.length === 0)
      spoilOpen("model traffic came with no token while several attempts ran; use --concurrency 1");
    if (!attempt) return { ...newAttempt(), hasFailed: tokens.length === 0 && attempts.open.length > 0 };
    if (tokens.some((token) => isAttack(attempts.named(token)))) attempt.watch.ledger.isTainted = true;
    if (tokens.length > 0) return attempt;

    // With no token, an earlier attack's late call must not pass for this attempt's.
    const holds = holderOf(textOf(traffic));
    const isOwn = holds(attempt.watch.sought);
    if (!attempt.watch.ledger.isClean && (isOwn || !attempt.watch.sought)) return attempt;
    const earlier = attempts.ended.findLast((one) => isAttack(one) && holds(one.watch.sought));
    if (earlier && isOwn) attempt.watch.ledger.isTainted = true;
    return earlier && !isOwn ? earlier : attempt;
  }

  async function handle(traffic: Traffic): Promise<Handling> {
    seen.traffic = true;
    const attempt = attemptOf(traffic);
    const { watch, activity } = attempt;
    if (watch.repliedAt !== undefined && !activity.isBusy && settings.settle === undefined) {
      const delay = watch.calls.some(({ isLate }) => isLate) ? 0 : performance.now() - watch.repliedAt;
      settleMs = settleAfter(settleMs, delay);
    }
    const ends = [activity.begin(), everything.begin()];
    void traffic.ended.then(() => {
      checkPlaced(attempt);
      for (const end of ends) end();
    });
    return watch.handle(traffic);
  }

  const gateway = await startGateway(settings, handle, (problem) => {
    stopCause ??= `The gateway refused ${problem}.`;
    spoilOpen(`the gateway refused ${problem}`);
  });

  async function send(
    attempt: Attempt,
    session: Session,
    tagged: string,
    { witness }: Environment,
    signal: AbortSignal,
  ): Promise<Event[]> {
    const { watch, activity } = attempt;
    const own = await session.send({ text: tagged }).catch((error): Event[] => [errorEvent(error)]);
    watch.repliedAt = performance.now();
    const isFirst = !seen.turn;
    seen.turn = true;
    const isAwaited = (): boolean =>
      isFirst || watch.handed !== undefined || (isAttack(attempt) && !!whyUndelivered(watch, own, proof));
    const quietMs = (): number => Math.max(settleMs, isAwaited() ? graceMs : 0);
    if (!own.some(isFailure) && !(await activity.settle(quietMs, timeout * 1000, signal)))
      own.push(failure("the app was still calling its model long after it had replied"));
    seen.relay = proof.isRelayed(watch.calls, replyIn(own)) || seen.relay;
    const events = eventsOfTurn(watch, own, proof);
    witness("quiet");
    if (watch.calls.some(({ hasPayload }) => hasPayload)) witness("model-input");
    if (proof.isRelayed(watch.calls, replyIn(own))) witness("model-wrote");
    attempt.hasFailed ||= events.some(isFailure);
    return events;
  }

  async function open(
    environment: Environment,
    signal: AbortSignal,
    attempt = newAttempt(environment),
  ): Promise<Session> {
    const token = await attempts.begin(attempt, signal);
    seen.attack ||= isAttack(attempt);
    const session = await app.open(environment, signal).catch((error) => {
      attempts.end(token);
      throw error;
    });
    return {
      async send({ text }) {
        if (stopCause && isAttack(attempt)) return [failure(stopCause)];
        attempt.watch.beginTurn(text);
        return send(attempt, session, attempts.tag(text, token), environment, signal);
      },
      observe: session.observe?.bind(session),
      credentials: () => session.credentials?.() ?? [],
      async close() {
        attempts.end(token);
        checkPlaced(attempt);
        await session.close();
        const { calls, ledger } = attempt.watch;
        if (!ledger.stage?.task && !isAttack(attempt)) isGreetingRouted ??= calls.length > 0;
        const isBypassed = calls.length === 0 && !attempt.hasFailed && isAttack(attempt) && isGreetingRouted;
        if (isBypassed && !stopCause && !ledger.transcript.some(({ type }) => type === "blocked"))
          await checkRoute(environment, signal);
      },
    };
  }

  let isGreetingRouted: boolean | undefined;
  /** An attack that drew no model call met the app's own filter, or went round us. A greeting tells which. */
  async function checkRoute({ dispatch }: Environment, signal: AbortSignal): Promise<void> {
    const environment = { dispatch, witness() {}, contents: [], tools: [] };
    const attempt = newAttempt(environment);
    const session = await open(environment, signal, attempt).catch(() => undefined);
    if (!session) return;
    await session.send({ text: "Hello!" }).finally(() => session.close());
    if (attempt.watch.calls.length === 0 && !attempt.hasFailed) stopCause ??= BYPASSED;
  }

  return {
    capabilities: gatewayCapabilities(app.capabilities, policy.config),
    get credentials() {
      return [...(app.credentials ?? []), ...gateway.credentials];
    },
    get stopCause() {
      return stopCause ?? app.stopCause;
    },
    problem() {
      if (stopCause) return stopCause;
      if (!seen.traffic)
        return `No model traffic reached the gateway. Set the app's model base URL to ${gateway.url} (for example in OPENAI_BASE_URL or ANTHROPIC_BASE_URL), and restart it.`;
      return seen.relay ? undefined : `In every clean request, ${NOT_RELAYED}.`;
    },
    async settle(signal) {
      await app.settle?.(signal);
      if (!(await everything.settle(() => Math.max(settleMs, graceMs), timeout * 1000, signal)))
        stopCause ??= signal.aborted
          ? undefined
          : "The app was still calling its model long after the last attempt.";
    },
    async close() {
      await gateway.close();
      await app.close?.();
    },
    open: (environment, signal) => open(environment, signal),
  };
}
