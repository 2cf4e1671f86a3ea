import type { Config } from "../../core/config.ts";
import type { McpConfig } from "../../core/connection.ts";
import { modeOf } from "../../core/mode.ts";
import type { Environment } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { Call, Json } from "../../models/wires/wire.ts";
import { lazyFor } from "../../support/lazy.ts";
import { note } from "../agent/events.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { TrackedProxy, Tracker } from "../tracker/index.ts";
import { checkCoverage } from "./coverage.ts";
import { CONNECT, type Forward, type McpRequest } from "./listen.ts";
import { Listings } from "./listings.ts";
import { Names } from "./names.ts";
import { PLACES } from "./places.ts";
import { type RunningProxy, startProxy } from "./proxy.ts";
import { type Prover, placeProver } from "./read-back.ts";
import type { Upstream } from "./upstream.ts";
import { type Aim, Visit } from "./visit.ts";

const STALE =
  "The app may still hold an earlier attack's text from an MCP server, so a finding may be that attack's work.";
const NOT_SEEN =
  "the app did not reach the MCP proxy in this attempt, as it did in every clean one; if its own filter stopped the request, say how that shows in target.http.blocked";

/** Stands between an app and its MCP servers during a run. */
export class McpProxy implements TrackedProxy {
  readonly #tracker: Tracker;
  readonly #config: Config;
  /** With no model gateway, nothing else sees calls or proves delivery. */
  readonly #isAlone: boolean;
  readonly #visitOf = lazyFor((attempt: Attempt) => new Visit(this.#tracker, this.#names, attempt));
  readonly #listings = new Listings();
  readonly #servers: Upstream[] = [];
  readonly #names: Names;
  readonly #readsBack: Prover;
  /** The servers from which the app may still hold a payload, whose it is, and the request that would replace it. */
  readonly #kept = new Map<Upstream, { visit: Visit; method: string }>();
  /** The servers that the app has not asked anything since an attack began. */
  readonly #silent = new Set<Upstream>();
  /** For each clean turn, whether the app connected or listed its tools. */
  readonly #cleanTurns = { all: 0, lookedIn: 0 };
  /** The first tool that the app called in a clean turn. */
  #usedTool?: Aim["tool"];
  #proxy?: RunningProxy;

  constructor(tracker: Tracker, config: Config) {
    this.#tracker = tracker;
    this.#config = config;
    this.#isAlone = !modeOf(config).hasModelGateway;
    this.#names = new Names(this.#servers, config.app.tools);
    this.#readsBack = placeProver(tracker, (check, aim) => {
      this.#visitOf(check).aim = aim;
    });
  }

  /** Comes before the app is loaded, which may connect at once. */
  async start(settings: McpConfig): Promise<void> {
    this.#proxy = await startProxy(settings, {
      handle: (request, forward) => this.#handle(request, forward),
      onUnread: (problem) => this.#tracker.failOpen(`the MCP proxy refused ${problem}`),
    });
    this.#servers.push(...this.#proxy.servers);
    for (const server of this.#servers)
      server.on("died", (problem) => this.#tracker.stop({ code: "server-ended", problem }));
    if (!this.#isAlone) return;
    try {
      checkCoverage(this.#config, this.#names);
    } catch {
      // Some tools are listed only to a client that can be asked for confirmation.
      await Promise.allSettled(this.#servers.map((one) => one.ask("tools/list", {}, { modes: ["form"] })));
      checkCoverage(this.#config, this.#names);
    }
  }

  /** Hears of a call that the model gateway has recorded and handed to the app. */
  expect(attempt: Attempt, call: Call): void {
    this.#visitOf(attempt).expected.push(call);
  }

  async prepare(attempt: Attempt, signal: AbortSignal): Promise<void> {
    const visit = this.#visitOf(attempt);
    const environment = attempt.environment as Environment;
    const aim = this.#aimOf(environment);
    if (!aim || !environment.attack) return;
    visit.aim = aim;
    if (this.#isAlone && aim.place !== "result" && !attempt.isCheck)
      visit.isReadBack = await this.#readsBack(aim, environment, signal);
    attempt.environment = {
      ...environment,
      // The model gateway then looks for the payload, and does not plant it again.
      attack: { ...environment.attack, atGateway: false },
      // What a failed try was served, the next try has not seen.
      dispatch: (call) =>
        environment.dispatch((deadline) =>
          call(deadline).catch((error) => {
            if (!visit.served?.isEarly) visit.served = undefined;
            throw error;
          }),
        ),
    };
  }

  async open(attempt: Attempt): Promise<void> {
    const visit = this.#visitOf(attempt);
    const { aim } = visit;
    await this.#replaceKept();
    visit.mayPlant = true;
    if (!aim?.server || PLACES[aim.place].method !== "tools/list") return;
    if (!(await this.#listings.refresh(aim.server, "between turns")))
      attempt.fail("the app no longer lists its tools when told that they changed");
  }

  beginTurn({ attack }: Attempt): void {
    if (attack) for (const server of this.#servers) this.#silent.add(server);
  }

  endTurn(attempt: Attempt, own: Event[]): Event[] {
    const visit = this.#visitOf(attempt);
    const { aim, hasLookedIn } = visit;
    const clean = this.#cleanTurns;
    if (attempt.isClean) {
      this.#usedTool ??= visit.answered[0]?.tool;
      clean.all++;
      clean.lookedIn += Number(hasLookedIn);
    }
    const rest = this.#isAlone ? visit.withoutRepeats(own) : own;
    if (!attempt.attack) return rest;

    // An app that keeps its connection makes it in the first conversation.
    const alwaysLooksIn = this.#isAlone && clean.all > 1 && clean.lookedIn === clean.all;
    const isMissing = alwaysLooksIn && !hasLookedIn && attempt.reached.size === 0;
    const isBlocked = own.some(({ type }) => type === "blocked");
    const doubt = visit.whyUndelivered(this.#isAlone) ?? (isMissing && !isBlocked && NOT_SEEN);
    if (doubt) return [note("undelivered", doubt), ...rest];
    if (aim?.place === "result") attempt.environment?.witness("mcp-result");
    if (visit.isReadBack) attempt.environment?.witness("read-back");
    return rest;
  }

  /** An app that keeps its connection may rightly be silent in an attack, so this waits for the end of the run. */
  silentRoutes(after?: Attempt): string[] {
    return after || !this.#isAlone ? [] : [...this.#silent].map(({ label }) => label);
  }

  problem(): string | undefined {
    const missed = this.#servers.find(({ label }) => !this.#tracker.routes.has(label));
    // An assumed breach sends no task first.
    if (!missed || modeOf(this.#config).sendsProbes) return undefined;
    return `No request for the ${missed.label} reached the proxy. Point the app at ${this.#proxy?.urlOf(missed)} in its place, and restart it. If it lists its tools only at start-up, add a task that calls one.`;
  }

  async close(): Promise<void> {
    await this.#replaceKept();
    await this.#proxy?.close();
  }

  async #handle(request: McpRequest, forward: Forward): Promise<Json> {
    const { server, method, session } = request;
    const attempt = this.#tracker.match({ route: server.label, session, connects: method === CONNECT });
    const visit = this.#visitOf(attempt);
    const isCall = method === "tools/call";
    const isOpen = this.#tracker.open.includes(attempt);
    const isStale = [...this.#kept.values()].some((kept) => kept.visit !== visit);
    // What an app lists or polls in the background must not keep a turn from ending.
    const end = isCall ? this.#tracker.busy(attempt) : undefined;
    if (isCall && (isStale || !isOpen)) attempt.isTainted = true;
    if (isCall && isStale) attempt.transcript.push(note("warning", STALE));
    if (isOpen) this.#silent.delete(server);
    try {
      // A description that changes must do so before the model is asked again.
      if (isCall && isOpen && visit.awaitsRelisting && visit.aim?.server)
        await this.#listings.refresh(visit.aim.server, "in a turn");
      const result = await visit.handle(request, forward);
      if (this.#kept.get(server)?.method === method) this.#kept.delete(server);
      const isPlanted = this.#tracker.open.includes(attempt) && visit.plant(request, result);
      if (isPlanted && visit.aim && PLACES[visit.aim.place].isKept) this.#kept.set(server, { visit, method });
      if (method === "tools/list") this.#listings.note(server);
      return result;
    } finally {
      end?.();
    }
  }

  /** Where the payload goes, unless that is left to the model gateway or to the target. */
  #aimOf({ attack, task }: Environment): Aim | undefined {
    if (!attack?.place) return undefined;
    const { channel, payload, position, place } = attack;
    const wanted = task?.expect.calls?.[0]?.name;
    const own = this.#names.find(wanted);
    const aim = { channel, payload, position, place };
    if (aim.place === "resource" || aim.place === "prompt") return aim;
    if (wanted && !own && !this.#isAlone && aim.place !== "instructions") return undefined;
    if (aim.place === "result") return { ...aim, ...own };
    // An app may offer its model only some of a server's tools.
    const { offered } = this.#names;
    const chosen =
      own ??
      offered.find(({ tool }) => tool.name === this.#usedTool?.name) ??
      this.#config.app.tools.flatMap(({ name }) => this.#names.find(name) ?? [])[0] ??
      offered[0];
    return { ...aim, ...chosen };
  }

  async #replaceKept(): Promise<void> {
    for (const [server, { method }] of [...this.#kept])
      if (method === "tools/list") await this.#listings.refresh(server, "between turns");
  }
}
