import type { ModelAccess } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { credentialsFound, hideInHeader, hideInUrl } from "../support/credentials/places.ts";
import { keepOffTerminal } from "../support/redact.ts";
import { generator, providerFetch } from "./call.ts";
import type { Model, OnProgress } from "./model.ts";
import { REMOTE_PROVIDERS } from "./providers.ts";
import { parseModelSpec } from "./spec.ts";

const fromEnvironment = (names: string[] = []): string[] =>
  names.flatMap((name) => process.env[name]?.trim() || []);

/** Turns `provider:name` into a model. It sends nothing, except to download a local model. */
export async function loadModel(options: ModelAccess, onDownload?: OnProgress): Promise<Model> {
  const { provider: providerName, name } = parseModelSpec(options.model);
  if (providerName === "local") {
    if (options.baseUrl)
      throw new UsageError(`${options.model} runs in this process, so it takes no base URL.`);
    return (await import("./local/index.ts")).loadLocalModel(name, onDownload);
  }

  const provider = REMOTE_PROVIDERS[providerName];
  const url = (options.baseUrl ?? provider.baseUrl())?.replace(/(\/chat\/completions)?\/*$/, "");
  if (!url || !URL.canParse(url)) {
    const other = provider.baseUrlVariable ? `, or set ${provider.baseUrlVariable}` : "";
    throw new UsageError(
      `${options.model} needs an address. Give --base-url (for a judge, --judge-base-url), such as http://127.0.0.1:8080/v1${other}.`,
    );
  }
  const apiKey = options.apiKey || fromEnvironment(provider.keyVariables)[0];
  if (!apiKey && !provider.keyless?.()) {
    throw new UsageError(
      `${options.model} needs a key. Set ${provider.keyVariables[0]}, or use compatible:${name} for a server that has none.`,
    );
  }

  const settings = { baseURL: url, apiKey, headers: options.headers, fetch: providerFetch };
  const credentials = credentialsFound((hider) => {
    for (const key of [apiKey ?? "", ...fromEnvironment(provider.secretVariables)]) hider.hide(key, "key");
    for (const [name, value] of Object.entries(options.headers ?? {})) hideInHeader(name, value, hider);
    hideInUrl(url, hider);
  });
  keepOffTerminal(() => credentials);
  return {
    url,
    credentials,
    generate: generator(await provider.create(name, settings), provider.options),
    ownPrompt: provider.ownPrompt?.bind(provider, name, settings),
    async close() {},
  };
}
