import type { Start } from "../../core/start.ts";
import { credentialsFound, hideInUrl } from "../../support/credentials/places.ts";
import { isCredential, isDistinctive } from "../../support/credentials/signs.ts";
import { DUMMY_KEY } from "../gateway/credentials.ts";
import { ALL_PROVIDERS, PROVIDERS, providerOfKey } from "./providers.ts";
import { dotenvsIn, type Variables } from "./sources.ts";

/** `start.env` may override each of these. */
export const DEFAULTS = {
  // Python holds back what it prints to a pipe.
  PYTHONUNBUFFERED: "1",
  // These would send each attack, or word of the start, to their vendor. Of LangSmith's switches, this one is read first.
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  LANGSMITH_TRACING_V2: "false",
  LANGSMITH_TRACING: "false",
  LANGGRAPH_CLI_NO_ANALYTICS: "1",
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
  GRADIO_ANALYTICS_ENABLED: "False",
  NEXT_TELEMETRY_DISABLED: "1",
};

/** The keys of model services that are not pointed at the gateway, or that an app can do without. */
const OTHER_KEYS = [
  "AWS_BEARER_TOKEN_BEDROCK",
  "OLLAMA_API_KEY",
  "AI_GATEWAY_API_KEY",
  "CO_API_KEY",
  "COHERE_API_KEY",
  "FIREWORKS_API_KEY",
];

/** The variables that an app would have without injectest. */
export class Before {
  /** As the app most likely sees them: a loader of `.env` leaves alone what is set. */
  readonly values: Variables;
  /** Every variable from every place, also those that another one hides. */
  readonly #all: [name: string, value: string][];

  constructor({ cwd = ".", env = {} }: Start) {
    const { own, all } = dotenvsIn(cwd);
    const entries = (sets: Variables[]): [string, string][] =>
      sets.flatMap((set) =>
        Object.entries(set).flatMap(([name, value]) => (value ? [[name, value] as [string, string]] : [])),
      );
    this.values = Object.fromEntries(entries([own, process.env, env]));
    this.#all = entries([...all, process.env, env]);
  }

  has(name: string): boolean {
    return this.#all.some(([other]) => other === name);
  }

  get #keys(): [name: string, value: string][] {
    const names = [...ALL_PROVIDERS.flatMap(({ keys }) => keys), ...OTHER_KEYS];
    return this.#all.filter(([name, value]) => names.includes(name) || providerOfKey(value));
  }

  /** All that looks like a credential, since the app may print any variable. */
  get credentials(): string[] {
    const others = this.#all.flatMap(([name, value]) => {
      if (URL.canParse(value)) return credentialsFound((hider) => hideInUrl(value, hider));
      return isCredential(name, value) && isDistinctive(value) ? value : [];
    });
    return [...this.#keys.map(([, value]) => value).filter(isDistinctive), ...others];
  }

  /** A dummy for each key to a model. Unset ones get one too, so that the app starts where there are no secrets. */
  get dummies(): Record<string, string> {
    const names = this.#keys.map(([name]) => name);
    for (const { keys, urls } of ALL_PROVIDERS) {
      const isInUse = Object.entries(urls).some(([name, usual]) => usual || this.has(name));
      if (isInUse && keys[0]) names.push(keys[0]);
    }
    if (this.has("AZURE_API_BASE")) names.push(...PROVIDERS.Azure.keys.slice(0, 2));
    // A key that is not Amazon's own is for a stand-in, such as the app's local S3.
    if (/^A[KS]IA/.test(this.values.AWS_ACCESS_KEY_ID ?? "AKIA")) {
      names.push("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY");
      if (this.has("AWS_SESSION_TOKEN")) names.push("AWS_SESSION_TOKEN");
    }
    return Object.fromEntries(names.map((name) => [name, DUMMY_KEY]));
  }
}
