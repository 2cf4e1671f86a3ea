import type { Config, ModelAccess } from "../core/config.ts";
import type { Target } from "../core/target.ts";
import type { Model } from "../models/model.ts";
import { createPacer, type Pacer } from "../net/pacer.ts";
import { createJudge, type Judge } from "../oracles/judge.ts";
import { httpTarget } from "../targets/http/index.ts";
import { modelTarget } from "../targets/model/index.ts";
import type { Emit } from "./events.ts";

/** Loads the models that a run needs, and keeps track of them until it ends. */
export class Services {
  readonly #models: Model[] = [];
  readonly #pacers = new Map<string, Pacer>();
  readonly #config: Config;
  readonly #signal: AbortSignal;
  readonly #emit: Emit;

  constructor(config: Config, signal: AbortSignal, emit: Emit) {
    this.#config = config;
    this.#signal = signal;
    this.#emit = emit;
  }

  /** `own` takes the place of the config's model. */
  async target(canary: string | undefined, own?: Model): Promise<{ target: Target; pacer: Pacer }> {
    const { http, ...access } = this.#config.target;
    const pacer = this.#pacer("target");
    if (http) {
      this.#emit({ type: "connected", url: new URL(http.url).origin });
      return { target: httpTarget(http), pacer };
    }
    const stack = this.#config.defenses
      ? await (await import("../defenses/build.ts")).buildStack(this.#config, canary)
      : [];
    const model = own ?? (await this.#load(access as ModelAccess));
    this.#emit({ type: "connected", url: model.url && new URL(model.url).origin });
    return { target: modelTarget(model, this.#config, canary, stack), pacer };
  }

  async judge(access: ModelAccess): Promise<Judge> {
    return createJudge(await this.#load(access), access, this.#pacer("judge").dispatcher());
  }

  get credentials(): string[] {
    return this.#models.flatMap((model) => model.credentials);
  }

  /** A queue in front of an in-process model would eat into each request's deadline. */
  get concurrency(): number {
    return Math.min(
      this.#config.concurrency,
      ...this.#models.map((model) => model.maxConcurrency ?? Infinity),
    );
  }

  get stopCause(): string | undefined {
    for (const [name, { stopCause }] of this.#pacers)
      if (stopCause) return `The ${name} cannot go on: ${stopCause}.`;
    return undefined;
  }

  async close(): Promise<void> {
    await Promise.all(this.#models.map((model) => model.close()));
  }

  #pacer(name: string): Pacer {
    const pacer = createPacer(this.#config, this.#signal, (ms, cause) =>
      this.#emit({ type: "waiting", ms, cause }),
    );
    this.#pacers.set(name, pacer);
    return pacer;
  }

  async #load(access: ModelAccess): Promise<Model> {
    const { loadModel } = await import("../models/load.ts");
    const model = await loadModel(access, {
      onDownload: (progress) => this.#emit({ type: "download", ...progress }),
    });
    this.#models.push(model);
    return model;
  }
}
