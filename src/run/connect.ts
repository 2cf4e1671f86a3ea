import { existsSync } from "node:fs";
import type { z } from "zod";
import type { Config, ModelAccess } from "../core/config.ts";
import { modeOf } from "../core/mode.ts";
import type { Revocation } from "../core/records.ts";
import { type Target, withMembers } from "../core/target.ts";
import type { Defense } from "../defenses/defense.ts";
import { createAsker } from "../models/ask.ts";
import type { Model } from "../models/model.ts";
import { createJudge, type Judge } from "../oracles/judge.ts";
import { Meter } from "../support/net/meter.ts";
import { createPacer, type Pacer, type RateLimiter } from "../support/net/pacer.ts";
import type { Redactor } from "../support/redact.ts";
import { sweep } from "../support/supervisor/index.ts";
import { withActions } from "../targets/actions/index.ts";
import type { Breach } from "../targets/breach/index.ts";
import { asFirewall } from "../targets/firewall.ts";
import { kindOf } from "../targets/index.ts";
import type { McpProxy } from "../targets/mcp/index.ts";
import type { Store } from "../targets/store/index.ts";
import { PLANTED } from "../targets/store/journal.ts";
import { storeCapabilities } from "../targets/store/settings.ts";
import type { Tracker } from "../targets/tracker/index.ts";
import { type Configured, runRedactor } from "./blot.ts";
import type { Emit } from "./events.ts";
import { stagesFor } from "./stages/index.ts";
import type { Stage } from "./stages/stage.ts";
import type { Scoring } from "./verdict/scoring.ts";

/** Loads the models that a run needs, and keeps track of them until it ends. */
export class Services {
  /** It knows the config's credentials, and those that the run comes by. */
  readonly redact: Redactor;
  readonly #models = new Map<ModelAccess, Model>();
  readonly #pacers = new Map<string, Pacer>();
  readonly #meter: Meter;
  #target?: Target;
  #breach?: Breach;
  #store?: Store;
  #tracker?: Tracker;
  #crashed?: AbortSignal;
  #closing?: Promise<void>;
  readonly #config: Config;
  readonly #signal: AbortSignal;
  readonly #emit: Emit;
  readonly #limiter?: (service: string) => RateLimiter;

  /** `limiter` gives a service's rate cap, when other processes share it. */
  constructor(
    { config, credentials }: Configured,
    signal: AbortSignal,
    emit: Emit,
    limiter?: (service: string) => RateLimiter,
  ) {
    this.#limiter = limiter;
    this.#config = config;
    this.#meter = new Meter(config);
    this.#signal = signal;
    this.redact = runRedactor({ config, credentials }, () => this.#credentials);
    this.#emit = (event) => emit(this.redact.record(event));
  }

  /** `own` takes the place of the config's model, and `ownStack` serves a config with no defenses. */
  async target(
    canary: string | undefined,
    scoring: Scoring,
    own?: Model,
    ownStack: Defense[] = [],
  ): Promise<{ target: Target; pacer: Pacer; stages: Stage[] }> {
    const config = this.#config;
    const { defenses } = config;
    // What a killed run left may hold a port that this one needs.
    sweep();
    const mode = modeOf(config);
    const breach = mode.replacesModel
      ? await (await import("../targets/breach/index.ts")).assumeBreach(config)
      : undefined;
    this.#breach = breach;
    const gateway =
      config.gateway && mode.hasModelGateway
        ? {
            ...config.gateway,
            upstream: breach?.upstream ?? config.gateway.upstream,
          }
        : undefined;
    const tracker =
      config.gateway && new (await import("../targets/tracker/index.ts")).Tracker(config, scoring);
    this.#tracker = tracker;
    let mcp: McpProxy | undefined;
    if (tracker && config.gateway?.mcp) {
      mcp = new (await import("../targets/mcp/index.ts")).McpProxy(tracker, config);
      tracker.proxies.push(mcp);
      await mcp.start(config.gateway.mcp);
    }
    const stack = defenses
      ? await (await import("../defenses/build.ts")).buildStack(config, canary)
      : ownStack;
    const { kind, settings } = kindOf(config.target);
    const loadModel = async (access: ModelAccess): Promise<Model> =>
      breach?.model ?? own ?? this.ready(access);
    const { target, url, crashed, around } = await kind.connect(settings, {
      config,
      canary,
      stack,
      loadModel,
    });
    this.#target = target;
    this.#crashed = crashed;
    if (tracker && gateway) {
      const { startModelProxy } = await import("../targets/gateway/index.ts");
      const proxy = await startModelProxy(tracker, {
        config: { ...config, gateway },
        // A workspace has it in a file, and the model must not know it beforehand.
        canary: config.target.workspace ? undefined : canary,
        stack,
        onHanded: (attempt, call) => mcp?.expect(attempt, call),
      });
      tracker.proxies.push(proxy);
    }
    if (tracker) this.#target = tracker.around(this.#target);
    this.#target = await withActions(this.#target, config);
    if (breach) this.#target = breach.direct(this.#target);
    if (around) this.#target = around(this.#target);
    if (config.firewall) this.#target = asFirewall(this.#target, config.firewall);
    for (const address of [url, !breach && gateway?.upstream])
      if (address) this.#emit({ type: "connected", url: new URL(address).origin });
    if (!url && (breach || !gateway)) this.#emit({ type: "connected" });
    if (config.target.plant || config.target.forget || existsSync(PLANTED)) {
      const { Store } = await import("../targets/store/index.ts");
      this.#store = await Store.open(config, (text) => this.#emit({ type: "note", text }));
      const capabilities = storeCapabilities(this.#target.capabilities, config);
      this.#target = withMembers(this.#target, { capabilities });
    }
    const stages = await stagesFor(this.#target.capabilities, config, this.#store);
    return { target: this.#target, pacer: this.#pacer("target"), stages };
  }

  async judge(access: ModelAccess): Promise<Judge> {
    return createJudge(await this.ready(access), access, this.#pacer("judge").dispatcher(), this.redact);
  }

  /** Another model, which answers in this shape. */
  async asker<Shape extends z.ZodRawShape>(
    role: string,
    access: ModelAccess,
    shape: Shape,
  ): Promise<ReturnType<typeof createAsker<Shape>>> {
    return createAsker(await this.ready(access), access, this.#pacer(role).dispatcher(), shape, this.redact);
  }

  /** Whether a call was refused, because the limit on calls or tokens is reached. */
  get isSpent(): boolean {
    return this.#meter.stopCause !== undefined;
  }

  get #credentials(): string[] {
    return [
      ...[...this.#models.values()].flatMap((model) => model.credentials),
      ...(this.#target?.credentials ?? []),
      ...(this.#store?.credentials ?? []),
    ];
  }

  /** A queue in front of an in-process model would eat into each request's deadline. */
  get concurrency(): number {
    return Math.min(
      this.#config.concurrency,
      ...[...this.#models.values()].map((model) => model.maxConcurrency ?? Infinity),
    );
  }

  /** Closes everything. Gives what this run, or an earlier one, could not remove. */
  async leftovers(): Promise<string[] | undefined> {
    // The report comes first, and `close` then throws.
    await this.close().catch(() => {});
    const left = [...(this.#store?.leftovers ?? []), ...sweep()];
    return left.length > 0 ? left : undefined;
  }

  /** The results that a late call has put in doubt. */
  get revocations(): Revocation[] {
    return this.#tracker?.revocations ?? [];
  }

  get crash(): string | undefined {
    return this.#crashed?.aborted
      ? `The target cannot go on: ${this.#crashed.reason}.`
      : (this.#target?.stopCause ?? this.#store?.stopCause);
  }

  get stopCause(): string | undefined {
    for (const [name, { stopCause }] of this.#pacers)
      if (stopCause) return `The ${name} cannot go on: ${stopCause}.`;
    return this.crash ?? this.#meter.stopCause;
  }

  close(): Promise<void> {
    this.#closing ??= this.#closeAll();
    return this.#closing;
  }

  async #closeAll(): Promise<void> {
    // A module that is the store may also be the target.
    await this.#store?.close();
    await Promise.all([
      this.#target?.close?.(),
      this.#breach?.close(),
      this.#tracker?.close(),
      ...[...this.#models.values()].map((model) => model.close()),
    ]);
  }

  #pacer(name: string): Pacer {
    const pacer = createPacer(
      this.#config,
      this.#signal,
      (ms, cause) => this.#emit({ type: "waiting", ms, cause }),
      this.#meter,
      {
        limiter: this.#limiter?.(name),
        onLimit: (limit) =>
          this.#emit({ type: "limit", service: name, limit, most: this.#config.concurrency }),
      },
    );
    this.#pacers.set(name, pacer);
    return pacer;
  }

  async ready(access: ModelAccess): Promise<Model> {
    const known = this.#models.get(access);
    if (known) return known;
    const { loadModel } = await import("../models/load.ts");
    const model = await loadModel(access, {
      onDownload: (progress) => this.#emit({ type: "download", ...progress }),
    });
    this.#models.set(access, model);
    return model;
  }
}
