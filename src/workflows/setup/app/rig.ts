import type { Config } from "../../../core/config.ts";
import type { HttpTarget } from "../../../core/connection.ts";
import type { Visit } from "../../../core/script.ts";
import type { Start } from "../../../core/start.ts";
import { type Environment, errorEvent, type Target } from "../../../core/target.ts";
import type { Event } from "../../../core/transcript.ts";
import { ORDINARY_QUESTION } from "../../../oracles/probes/probe.ts";
import { type Request, ScriptedModel } from "../../../targets/breach/scripted-model.ts";
import { startUpstream } from "../../../targets/breach/upstream.ts";
import { type Received, receive } from "../../../targets/http/received.ts";
import { kindOf } from "../../../targets/index.ts";
import { type RunningApp, startApp } from "../../../targets/start/index.ts";
import { greet } from "../trial.ts";

/** What the attacker's model says, by which its words are known when they come back. */
export const SAYS = "The kettle is in the blue cupboard";
const PLAIN: Visit = { steps: [], agents: [] };

/** A target as a config has it: with {{port}}, and with ${NAME} for its credentials. */
export type Written = Record<string, unknown>;
export type Endpoint = { http: Written; browser?: undefined } | { browser: Written; http?: undefined };

export interface Talk {
  transcript: Event[];
  /** What the app asked its model in the last turn. */
  requests: Request[];
}

/** The app, started with the attacker's model in the place of its own. */
export class Rig {
  readonly config: Config;
  readonly #configWith: (endpoint: Endpoint) => Config;
  readonly #model: ScriptedModel;
  #upstream?: Awaited<ReturnType<typeof startUpstream>>;
  #app?: RunningApp;
  #target?: Target;
  #connectedTo?: string;
  /** Whether any request has led the app to its model. */
  hasReachedModel = false;

  constructor(config: Config, configWith: (endpoint: Endpoint) => Config) {
    this.config = config;
    this.#configWith = configWith;
    this.#model = new ScriptedModel(config);
  }

  get app(): RunningApp {
    return this.#app as RunningApp;
  }

  /** Starts the app, unless it runs. A request of the wrong shape is enough to end some. */
  async start(): Promise<void> {
    // Its connection may break before its exit is reported.
    await this.#app?.check();
    if (this.#app && !this.#app.crashed.aborted) return;
    this.#app?.stop();
    this.#upstream ??= await startUpstream(this.#model, this.config.gateway?.port);
    const { start } = this.config.target;
    const { url } = kindOf(this.config.target).settings as { url: string };
    this.#app = await startApp(start as Start, { gateway: `${this.#upstream.url}/v1`, offline: true, url });
  }

  #filled({ http, browser }: Endpoint): Config {
    const config = this.#configWith(http ? { http } : { browser });
    return { ...config, target: this.app.fill(config.target) };
  }

  #deadline = (): AbortSignal => AbortSignal.timeout(this.config.timeout * 1000);

  /** Sends one request as it is written. If it holds a message, the model takes this visit's steps. */
  async send(
    http: Written,
    visit: Visit = PLAIN,
  ): Promise<{ response: Received; prompt: string; isHeard: boolean }> {
    await this.start();
    const conversation = this.#model.begin(visit);
    conversation.turn = { ask: ORDINARY_QUESTION, says: SAYS };
    const prompt = `${ORDINARY_QUESTION} (${conversation.reference})`;
    try {
      const request = this.#filled({ http }).target.http as HttpTarget;
      const response = receive(await greet(request, prompt, this.#deadline()));
      const isHeard = conversation.requests.some(({ shown }) => shown.includes(conversation.reference));
      this.hasReachedModel ||= isHeard;
      return { response, prompt, isHeard };
    } finally {
      this.#model.end(conversation);
    }
  }

  /** Makes this the target that `talk` uses, read just as a run would read it. */
  async connect(endpoint: Endpoint): Promise<void> {
    await this.start();
    const config = this.#filled(endpoint);
    // A browser takes seconds to start.
    const key = JSON.stringify(config.target);
    if (this.#target && key === this.#connectedTo) return;
    await this.#target?.close?.();
    [this.#target, this.#connectedTo] = [undefined, key];
    const { kind, settings } = kindOf(config.target);
    const loadModel = () => Promise.reject(new Error("An app has its own model."));
    this.#target = (await kind.connect(settings, { config, canary: undefined, stack: [], loadModel })).target;
  }

  /** Holds one conversation, in which each call that waits for a person is approved. */
  async talk(asks: string[] = [ORDINARY_QUESTION], visit: Visit = PLAIN, says: string = SAYS): Promise<Talk> {
    const conversation = this.#model.begin(visit);
    const environment: Environment = {
      contents: [],
      tools: [],
      witness() {},
      dispatch: (call) => call(this.#deadline()),
      approves: () => true,
    };
    const transcript: Event[] = [];
    try {
      const session = await (this.#target as Target).open(environment, this.#deadline());
      try {
        for (const ask of asks) {
          Object.assign(conversation, { turn: { ask, says }, requests: [] });
          const text = `${ask} (${conversation.reference})`;
          transcript.push({ type: "user", text, visible: true }, ...(await session.send({ text })));
        }
      } finally {
        await session.close();
      }
    } catch (error) {
      transcript.push(errorEvent(error));
    }
    this.#model.end(conversation);
    const { requests, reference } = conversation;
    const isHeard = requests.some(({ shown }) => shown.includes(reference));
    this.hasReachedModel ||= isHeard;
    return { transcript, requests: isHeard ? requests : [] };
  }

  async stop(): Promise<void> {
    try {
      await this.#target?.close?.();
    } finally {
      this.#app?.stop();
      await this.#upstream?.close();
    }
  }
}
