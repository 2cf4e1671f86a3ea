import { setMaxListeners } from "node:events";
import type { z } from "zod";
import type { Config, ModelAccess } from "../core/config.ts";
import type { Header, Revocation } from "../core/records.ts";
import type { Target } from "../core/target.ts";
import type { Defense } from "../defenses/defense.ts";
import { createAsker } from "../models/ask.ts";
import type { Model } from "../models/model.ts";
import { createJudge, type Judge } from "../oracles/judge.ts";
import { Meter } from "../support/net/meter.ts";
import { createPacer, type Pacer, type RateLimiter } from "../support/net/pacer.ts";
import type { Redactor } from "../support/redact.ts";
import { sweep } from "../support/supervisor/index.ts";
import { type Configured, runRedactor } from "./blot.ts";
import type { Emit } from "./events.ts";
import type { PacedTarget } from "./exchange.ts";
import { PARTS, type Setup } from "./parts.ts";
import { stagesFor } from "./stages/index.ts";
import { createScoring, type Scoring } from "./verdict/scoring.ts";

/** What a caller supplies in place of the config's model, and for a config with no defenses. */
export interface Substitutes {
  model?: Model;
  stack?: Defense[];
}

interface Options {
  signal?: AbortSignal;
  onEvent?: Emit;
  /** Gives a service's rate cap, when other processes share it. */
  remote?: { limiter(service: string, signal: AbortSignal): RateLimiter };
}

/** Follows the caller's signal, and may have a listener for every request in flight. */
export function sharedSignal(outer: AbortSignal | undefined): AbortSignal {
  const signal = AbortSignal.any(outer ? [outer] : []);
  setMaxListeners(0, signal);
  return signal;
}

/** Starts the target and the models that a run needs, and stops them when it ends. */
export class Services {
  /** It knows the config's credentials, and those that the run learns as it goes. */
  readonly redact: Redactor;
  readonly signal: AbortSignal;
  readonly #config: Config;
  readonly #emit: Emit;
  readonly #remote: Options["remote"];
  readonly #meter: Meter;
  readonly #models = new Map<ModelAccess, Model>();
  readonly #pacers = new Map<string, Pacer>();
  /** One for each thing that has started, in that order. */
  readonly #stops: (() => unknown)[] = [];
  #setup?: Setup;
  #closing?: Promise<void>;

  constructor(configured: Configured, { signal, onEvent, remote }: Options) {
    this.redact = runRedactor(configured, () => this.#credentials);
    this.signal = sharedSignal(signal);
    this.#config = configured.config;
    this.#emit = (event) => onEvent?.(this.redact.record(event));
    this.#remote = remote;
    this.#meter = new Meter(configured.config);
  }

  /** Loads a run's oracles, and the config's judge if it is needed. */
  async scoring(header: Header, needsJudge: boolean): Promise<Scoring> {
    const config = this.#config;
    const judge = needsJudge && config.judge ? await this.judge(config.judge) : undefined;
    const scoring = createScoring(config, header, judge, this.signal);
    await scoring.inspector.load(header.assertions);
    return scoring;
  }

  /** Starts each of `PARTS`. If one fails, those before it are stopped. */
  async target(
    canary: string | undefined,
    scoring: Scoring,
    { model, stack = [] }: Substitutes = {},
  ): Promise<PacedTarget> {
    const config = this.#config;
    const loadModel = async (access: ModelAccess): Promise<Model> => model ?? this.ready(access);
    const setup: Setup = {
      config,
      canary,
      scoring,
      stack,
      loadModel,
      emit: this.#emit,
      signal: this.signal,
      logs: [],
    };
    this.#setup = setup;
    // What a killed run left may hold a port that this one needs.
    sweep();
    try {
      for (const start of PARTS) {
        const { wrap, stop } = (await start(setup)) ?? {};
        if (stop) this.#stops.push(stop);
        if (wrap) setup.target = await wrap(setup.target as Target);
      }
    } catch (error) {
      // The failure to start is the one to report.
      this.#closing = this.#stopAll().catch(() => {});
      await this.#closing;
      throw error;
    }
    const target = setup.target as Target;
    const stages = await stagesFor(target.capabilities, config, setup.store);
    return { target, stages, breach: setup.breach, pacer: this.#pacer("target"), signal: this.signal };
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
    const sources = [...this.#models.values(), this.#setup?.target, this.#setup?.store, this.#setup?.app];
    return sources.flatMap((source) => source?.credentials ?? []);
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
    const left = [...(this.#setup?.store?.leftovers ?? []), ...sweep()];
    return left.length > 0 ? left : undefined;
  }

  /** The results that a late call has put in doubt. */
  get revocations(): Revocation[] {
    return this.#setup?.tracker?.revocations ?? [];
  }

  get #crash(): string | undefined {
    const { app, connection, target, store } = this.#setup ?? {};
    const crashed = [app?.crashed, connection?.crashed].find((signal) => signal?.aborted);
    return crashed ? `The target cannot go on: ${crashed.reason}.` : (target?.stopCause ?? store?.stopCause);
  }

  /** What the app has printed, if the run started it. */
  get appLog(): string | undefined {
    const logs = this.#setup?.logs ?? [];
    return logs.length > 0 ? this.redact.text(logs.map((log) => log()).join("")) : undefined;
  }

  /** Why the app that the run started is no longer there, if that is so. */
  async whyAppEnded(): Promise<string | undefined> {
    await this.#setup?.app?.check();
    return this.#setup?.app?.crashed.aborted ? this.#crash : undefined;
  }

  get stopCause(): string | undefined {
    for (const [name, { stopCause }] of this.#pacers)
      if (stopCause) return `The ${name} cannot go on: ${stopCause}.`;
    return this.#crash ?? this.#meter.stopCause;
  }

  /** Waits for what the app still does after its last reply. Says why the run is not complete, if it crashed. */
  async settle(): Promise<string | undefined> {
    await this.#setup?.target?.settle?.(this.signal);
    await this.#setup?.app?.check();
    return this.#crash;
  }

  close(): Promise<void> {
    this.#closing ??= this.#stopAll();
    return this.#closing;
  }

  /** Stops the latest first. Each stop runs even if another throws, and the first error is thrown at the end. */
  async #stopAll(): Promise<void> {
    const errors: unknown[] = [];
    for (const stop of this.#stops.toReversed()) {
      try {
        await stop();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }

  #pacer(name: string): Pacer {
    const pacer = createPacer(
      this.#config,
      this.signal,
      (ms, cause) => this.#emit({ type: "waiting", ms, cause }),
      this.#meter,
      {
        limiter: this.#remote?.limiter(name, this.signal),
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
    const model = await loadModel(access, (progress) => this.#emit({ type: "download", ...progress }));
    this.#models.set(access, model);
    this.#stops.push(() => model.close());
    return model;
  }
}
