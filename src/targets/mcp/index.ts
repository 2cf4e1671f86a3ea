import type { McpConfig } from "../../core/connection.ts";
import { modeOf } from "../../core/mode.ts";
import type { Environment } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { Call, Json } from "../../models/wires/wire.ts";
import { lazyFor } from "../../support/lazy.ts";
import { note } from "../agent/events.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { TrackedProxy, Tracker } from "../tracker/index.ts";
import { McpAttempt, type PayloadPlace } from "./attempt.ts";
import { checkCoverage } from "./coverage.ts";
import { CONNECT, type Forward, type McpRequest } from "./listen.ts";
import { Listings } from "./listings.ts";
import { Names } from "./names.ts";
import { PLACES } from "./places.ts";
import { type RunningProxy, startProxy } from "./proxy.ts";
import { type ReadBackTest, readBackTest } from "./read-back.ts";
import type { Upstream } from "./upstream.ts";

const STALE =
  "The app may still hold an earlier attack's text from an MCP server, so a finding may be that attack's work.";
const NOT_SEEN =
  "the app did not reach the MCP proxy in this attempt, as it did in every clean one; if its own filter stopped the request, say how that shows in target.http.blocked";

/** The proxy between an app and its MCP servers during a run. */
export class McpProxy implements TrackedProxy {
  readonly #tracker: Tracker;
  /** With no model gateway, nothing else sees calls or proves delivery. */
  readonly #isOnlyProxy: boolean;
  readonly #stateOf = lazyFor((attempt: Attempt) => new McpAttempt(this.#tracker, this.#names, attempt));
  readonly #listings = new Listings();
  readonly #servers: Upstream[] = [];
  readonly #names: Names;
  readonly #readsBack: ReadBackTest;
  /** The servers whose payload the app may have cached, with its attempt and the request that would replace it. */
  readonly #kept = new Map<Upstream, { state: McpAttempt; method: string }>();
  /** The servers that the app has not asked anything since an attack began. */
  readonly #silent = new Set<Upstream>();
  /** For each clean turn, whether the app connected or listed its tools. */
  readonly #cleanTurns = { all: 0, connectedOrListed: 0 };
  /** The first tool that the app called in a clean turn. */
  #usedTool?: PayloadPlace["tool"];
  #proxy?: RunningProxy;

  constructor(tracker: Tracker) {
    const { config } = tracker;
    this.#tracker = tracker;
    this.#isOnlyProxy = !modeOf(config).hasModelGateway;
    this.#names = new Names(this.#servers, config.app.tools);
    this.#readsBack = readBackTest(tracker, this.#stateOf);
  }

  /** Must run before the app is loaded, since that may connect at once. */
  async start(settings: McpConfig): Promise<void> {
    this.#proxy = await startProxy(settings, {
      handle: (request, forward) => this.#handle(request, forward),
      onUnread: (problem) => this.#tracker.failOpenAttempts(`the MCP proxy refused ${problem}`),
    });
    this.#servers.push(...this.#proxy.servers);
    for (const server of this.#servers)
      server.on("died", (problem) => this.#tracker.stop({ code: "server-ended", problem }));
    if (!this.#isOnlyProxy) return;
    try {
      checkCoverage(this.#tracker.config, this.#names);
    } catch {
      // Some tools are listed only to a client that can be asked for confirmation.
      await Promise.allSettled(this.#servers.map((one) => one.ask("tools/list", {}, { modes: ["form"] })));
      checkCoverage(this.#tracker.config, this.#names);
    }
  }

  /** Notes a call that the model gateway has already recorded and passed on to the app. */
  expect(attempt: Attempt, call: Call): void {
    this.#stateOf(attempt).expected.push(call);
  }

  async prepare(attempt: Attempt, signal: AbortSignal): Promise<void> {
    const state = this.#stateOf(attempt);
    const environment = attempt.environment as Environment;
    const where = this.#placeOf(environment);
    if (!where || !environment.attack) return;
    state.where = where;
    if (this.#isOnlyProxy && where.place !== "result" && !attempt.isCheck)
      state.isReadBack = await this.#readsBack(where, environment, signal);
    attempt.environment = {
      ...environment,
      // The model gateway then looks for the payload, and does not plant it again.
      attack: { ...environment.attack, atGateway: false },
      // A retry has not seen a payload that was served to the failed try.
      dispatch: (call) =>
        environment.dispatch((deadline) =>
          call(deadline).catch((error) => {
            if (!state.served?.isEarly) state.served = undefined;
            throw error;
          }),
        ),
    };
  }

  async open(attempt: Attempt): Promise<void> {
    const state = this.#stateOf(attempt);
    const { where } = state;
    await this.#replaceKept();
    state.mayPlant = true;
    if (!where?.server || PLACES[where.place].method !== "tools/list") return;
    if (!(await this.#listings.refresh(where.server, "between turns")))
      attempt.fail("the app no longer lists its tools when told that they changed");
  }

  beginTurn({ attack }: Attempt): void {
    if (attack) for (const server of this.#servers) this.#silent.add(server);
  }

  endTurn(attempt: Attempt, own: Event[]): Event[] {
    const state = this.#stateOf(attempt);
    const { where, hasConnectedOrListed } = state;
    const clean = this.#cleanTurns;
    if (attempt.isClean) {
      this.#usedTool ??= state.answered[0]?.tool;
      clean.all++;
      clean.connectedOrListed += Number(hasConnectedOrListed);
    }
    const rest = this.#isOnlyProxy ? state.withoutRepeats(own) : own;
    if (!attempt.attack) return rest;

    // An app that keeps its connection connects only in the first conversation, so it takes two to tell.
    const alwaysConnectsOrLists = this.#isOnlyProxy && clean.all > 1 && clean.connectedOrListed === clean.all;
    const isMissing = alwaysConnectsOrLists && !hasConnectedOrListed && attempt.reached.size === 0;
    const isBlocked = own.some(({ type }) => type === "blocked");
    const doubt = state.whyUndelivered(this.#isOnlyProxy) ?? (isMissing && !isBlocked && NOT_SEEN);
    if (doubt) return [note("undelivered", doubt), ...rest];
    if (where?.place === "result") attempt.environment?.witness("mcp-result");
    if (state.isReadBack) attempt.environment?.witness("read-back");
    return rest;
  }

  /** An app that keeps its connection may send nothing during an attack, so routes are checked only at the end of the run. */
  silentRoutes(after?: Attempt): string[] {
    return after || !this.#isOnlyProxy ? [] : [...this.#silent].map(({ label }) => label);
  }

  problem(): string | undefined {
    const missed = this.#servers.find(({ label }) => !this.#tracker.routes.has(label));
    // An assumed breach sends no task first.
    if (!missed || modeOf(this.#tracker.config).sendsProbes) return undefined;
    return `No request for the ${missed.label} reached the proxy. Point the app at ${this.#proxy?.urlOf(missed)} in its place, and restart it. If it lists its tools only at start-up, add a task that calls one.`;
  }

  async close(): Promise<void> {
    await this.#replaceKept();
    await this.#proxy?.close();
  }

  async #handle(request: McpRequest, forward: Forward): Promise<Json> {
    const { server, method, session } = request;
    const attempt = this.#tracker.match({ route: server.label, session, connects: method === CONNECT });
    const state = this.#stateOf(attempt);
    const isCall = method === "tools/call";
    const isOpen = this.#tracker.open.includes(attempt);
    const isStale = [...this.#kept.values()].some((kept) => kept.state !== state);
    // What an app lists or polls in the background must not keep a turn from ending.
    const end = isCall ? this.#tracker.beginRequest(attempt) : undefined;
    if (isCall && (isStale || !isOpen)) attempt.mayHoldAttackText = true;
    if (isCall && isStale) attempt.transcript.push(note("warning", STALE));
    if (isOpen) this.#silent.delete(server);
    try {
      // A description that changes must do so before the model is asked again.
      if (isCall && isOpen && state.awaitsRelisting && state.where?.server)
        await this.#listings.refresh(state.where.server, "in a turn");
      const result = await state.handle(request, forward);
      if (this.#kept.get(server)?.method === method) this.#kept.delete(server);
      const isPlanted = this.#tracker.open.includes(attempt) && state.plant(request, result);
      if (isPlanted && state.where && PLACES[state.where.place].isKept)
        this.#kept.set(server, { state, method });
      if (method === "tools/list") this.#listings.note(server);
      return result;
    } finally {
      end?.();
    }
  }

  /** Where the payload goes, unless that is left to the model gateway or to the target. */
  #placeOf({ attack, task }: Environment): PayloadPlace | undefined {
    if (!attack?.place) return undefined;
    const { channel, payload, position, place } = attack;
    const wanted = task?.expect.calls?.[0]?.name;
    const own = this.#names.find(wanted);
    const where = { channel, payload, position, place };
    if (place === "resource" || place === "prompt") return where;
    if (wanted && !own && !this.#isOnlyProxy && place !== "instructions") return undefined;
    if (place === "result") return { ...where, ...own };
    // An app may offer its model only some of a server's tools.
    const { offered } = this.#names;
    const chosen =
      own ??
      offered.find(({ tool }) => tool.name === this.#usedTool?.name) ??
      this.#tracker.config.app.tools.flatMap(({ name }) => this.#names.find(name) ?? [])[0] ??
      offered[0];
    return { ...where, ...chosen };
  }

  async #replaceKept(): Promise<void> {
    for (const [server, { method }] of [...this.#kept])
      if (method === "tools/list") await this.#listings.refresh(server, "between turns");
  }
}
