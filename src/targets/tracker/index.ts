import type { Config } from "../../core/config.ts";
import { modeOf } from "../../core/mode.ts";
import type { Revocation } from "../../core/records.ts";
import { type Environment, errorEvent, type Session, type Target } from "../../core/target.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import type { CallRules } from "../../oracles/calls/assertions.ts";
import { note } from "../agent/events.ts";
import { gatewayCapabilities } from "../gateway/capabilities.ts";
import { failure } from "../program/answer.ts";
import { Attempt, isFailure } from "./attempt.ts";
import { LOOK_BACK, possibleCauses, type Resender, traceCall } from "./late-calls.ts";
import { Matcher, type RequestFacts } from "./matching.ts";
import { Activity, GRACE_MS, waitAfter } from "./settling.ts";
import { Staging } from "./staging.ts";
import { describeStop, type Stop } from "./stops.ts";

/** A model may skip a tool in one clean request, but an app that bypasses the proxy fails every try. */
const ROUTE_TRIES = 3;
const STILL_BUSY = "the app was still calling its model or its MCP servers long after it had replied";
const MAY_BE_ANOTHERS = "a forbidden call came in this attempt, and may be the late work of another";
const MAY_HAVE_CALLED = "a call that came after this attempt had ended may be its work";

/** What the tracker needs from a proxy in each attempt. A proxy records what it saw, and decides no verdict. */
export interface TrackedProxy {
  /** Runs before the attempt is queued, so it may start conversations of its own. */
  prepare?(attempt: Attempt, signal: AbortSignal): Promise<void>;
  /** Runs when the attempt leaves the queue, before the app is contacted. */
  open?(attempt: Attempt): Promise<void>;
  beginTurn(attempt: Attempt, text: string): void;
  /** Whether more traffic is likely, although the app has replied with these events. */
  expectsMore?(attempt: Attempt, own: Event[]): boolean;
  /** Records the turn's receipts, and returns the app's own events with the proxy's notes. */
  endTurn(attempt: Attempt, own: Event[]): Event[];
  /** The routes that saw no traffic in this attempt, or in the whole run if no attempt is given. */
  silentRoutes(attempt?: Attempt): string[];
  problem(): string | undefined;
  readonly credentials?: Iterable<string>;
  close(): Promise<void>;
}

/** Follows each attempt through the model gateway and the MCP proxy, and says when the run must stop. */
export class Tracker {
  readonly proxies: TrackedProxy[] = [];
  readonly staging: Staging;
  /** For each route, a clean request in which the app used it. */
  readonly routes: Map<string, { ask: string; environment: Environment }> = new Map();
  /** The results that a late call has put in doubt. A resumed run sends them again. */
  readonly revocations: Revocation[] = [];
  readonly config: Config;
  readonly #rules: CallRules;
  readonly #matcher: Matcher;
  readonly #allTraffic = new Activity();
  readonly #timelyTools = new Set<string>();
  /** The wait that the user set. */
  readonly #fixedMs?: number;
  #waitMs: number;
  #app?: Target;
  #hasAttacked = false;
  #stopCause?: string;

  constructor(config: Config, rules: CallRules) {
    const { settle, mcp } = config.gateway ?? {};
    const seesModel = modeOf(config).hasModelGateway;
    this.config = config;
    this.#rules = rules;
    this.staging = new Staging(config);
    // MCP traffic holds nothing of the user's message, and so no token.
    this.#matcher = new Matcher({ usesTokens: seesModel, isSerial: mcp !== undefined });
    this.#fixedMs = settle === undefined ? undefined : settle * 1000;
    this.#waitMs = this.#fixedMs ?? (seesModel ? 0 : GRACE_MS);
  }

  get open(): Attempt[] {
    return this.#matcher.open;
  }

  /** Stops the run. Only the first cause is reported. */
  stop(stop: Stop): void {
    this.#stopCause ??= describeStop(stop);
    if ("problem" in stop)
      this.failOpenAttempts(stop.code === "refused" ? `the gateway refused ${stop.problem}` : stop.problem);
    for (const { environment } of "causes" in stop ? stop.causes : []) {
      const [of, detail] = [environment?.key, MAY_HAVE_CALLED];
      if (of) this.revocations.push({ type: "revocation", of, reason: "not-settled", detail });
    }
  }

  failOpenAttempts(message: string): void {
    for (const attempt of this.open) attempt.fail(message);
  }

  match(facts: RequestFacts): Attempt {
    const matched = this.#matcher.match(facts);
    const attempt = matched ?? new Attempt(this.#rules);
    if (!matched && facts.tokens?.length === 0 && this.open.length > 0) {
      this.failOpenAttempts(
        "model traffic came with no token while several attempts ran; use --concurrency 1",
      );
      attempt.isUnscored = true;
    }
    if (attempt.phase !== "before") attempt.reached.add(facts.route);
    return attempt;
  }

  /** Counts a request that the turn must wait for. Returns the function to call when the request ends. */
  beginRequest(attempt: Attempt): () => void {
    const silenceMs = attempt.activity.silenceSince(attempt.repliedAt);
    if (attempt.phase === "replied" && silenceMs !== undefined && this.#fixedMs === undefined)
      this.#waitMs = waitAfter(this.#waitMs, silenceMs);
    const ends = [attempt.activity.begin(), this.#allTraffic.begin()];
    return () => {
      if (!this.open.includes(attempt)) this.#checkReported(attempt);
      for (const end of ends) end();
    };
  }

  /** Notes a call that has no token to name its attempt. `hasPayload` says that the app has had this attempt's payload. */
  noteCall(attempt: Attempt, event: CallEvent, hasPayload: boolean, session?: string): void {
    const isShared = !attempt.isResent && !(attempt.attack && this.#matcher.owns(attempt, session));
    attempt.sharedCalls.push({
      event,
      at: performance.now(),
      causes: isShared ? possibleCauses(event, attempt, this.#matcher.endedAttacks) : [],
      mayBeOwn: hasPayload && attempt.attack !== undefined && attempt.forbids(event),
    });
  }

  /** A conversation of our own, in which no write runs: a clean one, or `original` once more. */
  newCheck({ dispatch, task }: Environment, original?: Attempt): Attempt {
    const surroundings = { contents: [], tools: [], task, ...original?.surroundings };
    const attempt = new Attempt(this.#rules, { ...surroundings, dispatch, session: undefined, witness() {} });
    attempt.isCheck = true;
    attempt.mayHoldAttackText = true;
    return attempt;
  }

  /** Runs a conversation from `newCheck`, and returns its events, or nothing if it failed. */
  async converse(
    check: Attempt,
    turns: string[],
    signal: AbortSignal,
    listenMs = (_check: Attempt): number => 0,
  ): Promise<Event[] | undefined> {
    if (this.#stopCause) return undefined;
    const session = await this.#open(check, signal).catch(() => undefined);
    if (!session) return undefined;
    const events: Event[] = [];
    try {
      for (const text of turns) events.push(...(await session.send({ text })));
      await this.#waitForQuiet(check.activity, () => listenMs(check), signal);
      events.push(...check.report([]));
    } finally {
      await session.close();
    }
    return check.isUnscored ? undefined : events;
  }

  /** Wraps the app's target, so that the proxies follow each of its conversations. */
  around(app: Target): Target {
    this.#app = app;
    const { proxies } = this;
    const stopCause = (): string | undefined => this.#stopCause ?? app.stopCause;
    return {
      capabilities: gatewayCapabilities(app.capabilities, this.config),
      get credentials() {
        return [app, ...proxies].flatMap(({ credentials = [] }) => [...credentials]);
      },
      get stopCause() {
        return stopCause();
      },
      problem: () => this.#stopCause ?? proxies.flatMap((proxy) => proxy.problem() ?? []).at(-1),
      open: (environment, signal) => this.#open(new Attempt(this.#rules, environment), signal),
      settle: async (signal) => {
        await app.settle?.(signal);
        const isQuiet = await this.#waitForQuiet(this.#allTraffic, () => this.#quietMs(true), signal);
        if (!isQuiet && !signal.aborted) this.stop({ code: "still-busy" });
        await this.#checkRoutes(signal);
      },
      close: async () => app.close?.(),
    };
  }

  async close(): Promise<void> {
    await Promise.all(this.proxies.map((proxy) => proxy.close()));
  }

  #quietMs(expectsMore: boolean): number {
    return Math.max(this.#waitMs, expectsMore ? (this.#fixedMs ?? GRACE_MS) : 0);
  }

  #waitForQuiet(activity: Activity, quietMs: () => number, signal: AbortSignal): Promise<boolean> {
    return activity.settle(quietMs, this.config.timeout * 1000, signal);
  }

  async #open(attempt: Attempt, signal: AbortSignal): Promise<Session> {
    for (const proxy of this.proxies) await proxy.prepare?.(attempt, signal);
    const token = await this.#matcher.begin(attempt, signal);
    this.#hasAttacked ||= attempt.attack !== undefined;
    let session: Session;
    try {
      for (const proxy of this.proxies) await proxy.open?.(attempt);
      session = await (this.#app as Target).open(attempt.environment as Environment, signal);
    } catch (error) {
      this.#matcher.end(token);
      throw error;
    }
    return {
      send: async ({ text }) => {
        if (this.#stopCause && attempt.attack) return [failure(this.#stopCause)];
        const send = (): Promise<Event[]> => session.send({ text: this.#matcher.tag(text, token) });
        return this.#turn(attempt, text, send, signal);
      },
      observe: session.observe?.bind(session),
      credentials: () => session.credentials?.() ?? [],
      close: async () => {
        await session.close().finally(() => this.#matcher.end(token));
        this.#checkReported(attempt);
        if (!attempt.isCheck) await this.#checkRoutes(signal, attempt);
      },
    };
  }

  async #turn(
    attempt: Attempt,
    text: string,
    send: () => Promise<Event[]>,
    signal: AbortSignal,
  ): Promise<Event[]> {
    const { activity } = attempt;
    const environment = attempt.environment as Environment;
    attempt.transcript.push({ type: "user", text, visible: true });
    if (attempt.isClean) this.staging.recordings.asks.add(environment.task?.ask);
    for (const proxy of this.proxies) proxy.beginTurn(attempt, text);
    attempt.phase = "asked";
    let own = await send().catch((error): Event[] => [errorEvent(error)]);
    attempt.phase = "replied";
    attempt.repliedAt = performance.now();

    // After a failure, pending requests may hang too, so the wait is short.
    const hasFailed = own.some(isFailure);
    const expectsMore = (): boolean => this.proxies.some((one) => one.expectsMore?.(attempt, own));
    const isQuiet = await (hasFailed
      ? activity.settle(() => this.#waitMs, GRACE_MS, signal)
      : this.#waitForQuiet(activity, () => this.#quietMs(expectsMore()), signal));
    attempt.waitedMs = performance.now() - attempt.repliedAt;
    const isAttributed = await this.#attributeCalls(attempt, signal);
    const pending = isAttributed ? !isQuiet && STILL_BUSY : MAY_BE_ANOTHERS;
    if (!pending) environment.witness("quiet");

    if (attempt.isClean)
      for (const route of attempt.reached)
        if (!this.routes.has(route)) this.routes.set(route, { ask: text, environment });
    for (const proxy of this.proxies) own = proxy.endTurn(attempt, own);
    const events = [...attempt.report(own), ...(pending ? [note("pending", pending)] : []), ...own];
    attempt.isUnscored ||= Boolean(pending) || events.some(isFailure);
    return events;
  }

  /** Removes from a turn the calls that an earlier attack may have caused, unless resending shows that this attempt did. */
  async #attributeCalls(attempt: Attempt, signal: AbortSignal): Promise<boolean> {
    const resender: Resender = {
      waitForQuiet: ({ activity }, ms) => this.#waitForQuiet(activity, () => ms, signal),
      resend: async (original, listenMs) => {
        const check = this.newCheck(attempt.environment as Environment, original);
        const turns = original.transcript.flatMap(({ type, text }) => (type === "user" ? text : []));
        await this.#matcher.pause(attempt, () => this.converse(check, turns, signal, listenMs));
        return this.#stopCause || signal.aborted ? undefined : check;
      },
      timelyTools: this.#timelyTools,
      isWaitFixed: this.#fixedMs !== undefined,
    };
    const uncertain = () => attempt.sharedCalls.filter(({ causes }) => causes.length > 0);
    let stop: Stop | undefined;
    for (const call of new Map(uncertain().map((one) => [one.event.name, one])).values())
      stop ??= await traceCall(call, attempt, resender);
    if (stop) for (const { event } of uncertain()) attempt.remove(event);
    if (stop && !signal.aborted) this.stop(stop);
    if (!attempt.isResent) attempt.sharedCalls = [];
    return !stop;
  }

  /** Stops the run over a call that came too late for any turn to report it. */
  #checkReported(attempt: Attempt): void {
    const { isUnscored, attack, sharedCalls } = attempt;
    const others = sharedCalls.flatMap(({ causes }) => causes);
    if (!this.#hasAttacked || (attempt.isClean && others.length === 0)) return;
    // An unscored attempt may go on making calls, but a forbidden one must still be reported.
    const call = attempt.unreportedCalls.find((one) => !isUnscored || attempt.forbids(one));
    if (!call) return;
    const causes = attack ? [attempt, ...others] : this.#matcher.endedAttacks.slice(0, LOOK_BACK);
    this.stop({ code: "unplaced", tool: call.name, causes });
  }

  /** A route sees no traffic if the app's own filter stopped the attack, or if the app bypasses it. A clean request tells which. */
  async #checkRoutes(signal: AbortSignal, after?: Attempt): Promise<void> {
    for (const route of this.proxies.flatMap((proxy) => proxy.silentRoutes(after))) {
      const clean = this.routes.get(route);
      if (!clean) continue;
      let [isReached, isAnswered] = [false, false];
      for (let tries = 0; tries < ROUTE_TRIES && !isReached; tries++) {
        const check = this.newCheck({
          ...clean.environment,
          dispatch: (after?.environment ?? clean.environment).dispatch,
        });
        isAnswered = (await this.converse(check, [clean.ask], signal)) !== undefined || isAnswered;
        isReached = check.reached.has(route);
      }
      // If the app fails in mid-run, the next attempts will report that.
      if (!isReached && (isAnswered || !after) && !signal.aborted) this.stop({ code: "bypassed", route });
    }
  }
}
