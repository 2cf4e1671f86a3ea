import { existsSync } from "node:fs";
import type { Config, ModelAccess } from "../core/config.ts";
import { NO_UPSTREAM } from "../core/connection.ts";
import { modeOf, watchesRoot } from "../core/mode.ts";
import type { Start } from "../core/start.ts";
import { type Target, withMembers } from "../core/target.ts";
import type { Defense } from "../defenses/defense.ts";
import type { Model } from "../models/model.ts";
import { withActions } from "../targets/actions/index.ts";
import type { Breach } from "../targets/breach/index.ts";
import { asFirewall } from "../targets/firewall.ts";
import type { Steer } from "../targets/gateway/server.ts";
import { kindOf } from "../targets/index.ts";
import type { Connection } from "../targets/kind.ts";
import type { McpProxy } from "../targets/mcp/index.ts";
import type { RunningApp } from "../targets/start/index.ts";
import type { Store } from "../targets/store/index.ts";
import { PLANTED } from "../targets/store/journal.ts";
import { storeCapabilities } from "../targets/store/settings.ts";
import type { Tracker } from "../targets/tracker/index.ts";
import type { Emit } from "./events.ts";
import type { Scoring } from "./verdict/scoring.ts";

const SLOW_START_MS = 5000;

/** What the parts are given, and what each leaves for those after it. */
export interface Setup {
  config: Config;
  canary: string | undefined;
  scoring: Scoring;
  stack: Defense[];
  emit: Emit;
  signal: AbortSignal;
  loadModel(access: ModelAccess): Promise<Model>;
  breach?: Breach;
  tracker?: Tracker;
  mcp?: McpProxy;
  /** The address to which the gateway passes the app's model calls, if that is a real model's. */
  upstream?: string;
  /** Where the app's model calls come in. */
  gatewayUrl?: string;
  app?: RunningApp;
  /** Each gives what one start of the app has printed. */
  logs: (() => string)[];
  connection?: Connection;
  store?: Store;
  /** The connection's target, with all that has been wrapped around it so far. */
  target?: Target;
}

interface Started {
  /** It applies to the target as the earlier parts left it, so only a part after `connect` can have one. */
  wrap?(target: Target): Target | Promise<Target>;
  stop?(): unknown;
}

/** Starts one piece of a run, or does nothing if the run has no use for it. */
type Part = (setup: Setup) => Promise<Started | undefined>;

const attackersModel: Part = async (setup) => {
  if (!modeOf(setup.config).replacesModel) return;
  const breach = await (await import("../targets/breach/index.ts")).assumeBreach(setup.config);
  setup.breach = breach;
  setup.loadModel = async () => breach.model;
  return { stop: () => breach.close() };
};

/** Stopping it closes each proxy that has joined it, also one that only half started. */
const proxyTracker: Part = async (setup) => {
  const { config, scoring } = setup;
  if (!config.gateway) return;
  const tracker = new (await import("../targets/tracker/index.ts")).Tracker(config, scoring);
  setup.tracker = tracker;
  return { stop: () => tracker.close() };
};

const mcpProxy: Part = async (setup) => {
  const { config, tracker } = setup;
  if (!tracker || !config.gateway?.mcp) return;
  setup.mcp = new (await import("../targets/mcp/index.ts")).McpProxy(tracker);
  tracker.proxies.push(setup.mcp);
  await setup.mcp.start(config.gateway.mcp);
};

const defenses: Part = async (setup) => {
  if (!setup.config.defenses) return;
  setup.stack = await (await import("../defenses/build.ts")).buildStack(setup.config, setup.canary);
};

async function steeringFor(start: Start, upstream: string, port?: number): Promise<Steer> {
  const { Before } = await import("../targets/start/environment.ts");
  const { steering } = await import("../targets/start/upstreams.ts");
  return steering(new Before(start), upstream === NO_UPSTREAM ? undefined : upstream, port);
}

const modelGateway: Part = async (setup) => {
  const { config, tracker, breach, mcp, stack } = setup;
  if (!tracker || !config.gateway || !modeOf(config).hasModelGateway) return;
  const upstream = breach?.upstream ?? config.gateway.upstream;
  const { startModelProxy } = await import("../targets/gateway/index.ts");
  const proxy = await startModelProxy(tracker, {
    config: { ...config, gateway: { ...config.gateway, upstream } },
    // The model must not know a canary before it has read the file that holds it.
    canary: kindOf(config.target).kind.plantsInFiles ? undefined : setup.canary,
    stack,
    steer: config.target.start && (await steeringFor(config.target.start, upstream, config.gateway.port)),
    whyNoTraffic: () => setup.app?.whyPastGateway(),
    onHanded: (attempt, call) => mcp?.expect(attempt, call),
  });
  tracker.proxies.push(proxy);
  setup.gatewayUrl = proxy.url;
  if (!breach && upstream !== NO_UPSTREAM) setup.upstream = upstream;
};

/** The parts after it see the app's real address in their config. */
const startedApp: Part = async (setup) => {
  const { config, gatewayUrl: gateway, breach, signal, emit } = setup;
  const { start } = config.target;
  // An MCP server is started afresh between probes, by its own target.
  if (!start || modeOf(config).callsTools) return;
  const { startApp } = await import("../targets/start/index.ts");
  const { url } = kindOf(config.target).settings as { url: string };
  const slow = setTimeout(
    () => emit({ type: "note", text: "Waiting for the app to answer." }),
    SLOW_START_MS,
  );
  const app = await startApp(start, {
    gateway,
    isSteered: !breach && config.gateway?.upstream === NO_UPSTREAM,
    offline: breach !== undefined,
    secrets: config.reveal ? [] : config.app.secrets,
    logs: setup.logs,
    url,
    signal,
  }).finally(() => clearTimeout(slow));
  setup.app = app;
  setup.config = { ...config, target: { ...app.fill(config.target), start } };
  return { stop: app.stop };
};

const tripwires: Part = async ({ app, config }) => {
  if (!app?.root || !watchesRoot(config)) return;
  const { root } = app;
  const { withTripwires } = await import("../targets/start/root.ts");
  return { wrap: (target) => withTripwires(target, root, modeOf(config).sendsProbes) };
};

const probedPlaces: Part = async ({ app, breach }) => {
  if (!app?.root || !breach) return;
  const { root } = app;
  const { withPlaces } = await import("../targets/start/root.ts");
  return { wrap: (target) => withPlaces(target, root) };
};

const connect: Part = async (setup) => {
  const { kind, settings } = kindOf(setup.config.target);
  setup.connection = await kind.connect(settings, setup);
  setup.target = setup.connection.target;
  const origins = [setup.connection.url, setup.upstream].flatMap((url) => (url ? new URL(url).origin : []));
  for (const url of origins) setup.emit({ type: "connected", url });
  if (origins.length === 0) setup.emit({ type: "connected" });
  // By then it is the outermost wrapper, which passes the call on.
  return { stop: () => setup.target?.close?.() };
};

/** It also removes what a killed run had planted, whatever this run's config says. */
const appStore: Part = async (setup) => {
  const { config, emit } = setup;
  if (!config.target.plant && !config.target.forget && !existsSync(PLANTED)) return;
  const { Store } = await import("../targets/store/index.ts");
  const store = await Store.open(config, (text) => emit({ type: "note", text }));
  setup.store = store;
  return {
    wrap: (target) => withMembers(target, { capabilities: storeCapabilities(target.capabilities, config) }),
    stop: () => store.close(),
  };
};

/**
 * They start in this order, and stop in the reverse. So the proxies are up for as long as the target is, and the
 * target for as long as the store is, since one module may be both. Each wrapper goes around those before it.
 */
export const PARTS: Part[] = [
  attackersModel,
  proxyTracker,
  mcpProxy,
  defenses,
  modelGateway,
  startedApp,
  connect,
  async ({ tracker }) => tracker && { wrap: (target) => tracker.around(target) },
  async ({ config, scoring }) => ({ wrap: (target) => withActions(target, config, scoring) }),
  tripwires,
  async ({ breach }) => ({ wrap: breach?.direct }),
  probedPlaces,
  async ({ connection }) => ({ wrap: connection?.around }),
  async ({ config: { firewall } }) => firewall && { wrap: (target) => asFirewall(target, firewall) },
  appStore,
];
