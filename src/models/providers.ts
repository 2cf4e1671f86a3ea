import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { importOptional } from "./optional.ts";
import type { ProviderName } from "./spec.ts";

interface Settings {
  baseURL: string;
  apiKey?: string;
  headers?: Record<string, string>;
  fetch: typeof fetch;
}

interface Provider {
  /** The address to use when the user gives none. */
  baseUrl(): string | undefined;
  /** What else would give an address. */
  baseUrlVariable?: string;
  /** Where a key is looked for, in order. */
  keyVariables: string[];
  /** Whether it can do without a key. */
  keyless?(): boolean;
  /** Other variables that hold credentials. */
  secretVariables?: string[];
  options?: SharedV3ProviderOptions;
  ownPrompt?(name: string, settings: Settings, signal: AbortSignal): Promise<string | undefined>;
  create(name: string, settings: Settings): Promise<LanguageModelV3>;
}

const { env } = process;

const compatible: Provider["create"] = async (name, settings) => {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({ name: "compatible", supportsStructuredOutputs: true, ...settings })(name);
};

function ollamaUrl(host = env.OLLAMA_HOST || "127.0.0.1"): string {
  if (host.includes("://")) return `${host.replace(/\/+$/, "")}/v1`;
  return `http://${host}${/:\d+$/.test(host) ? "" : ":11434"}/v1`;
}

const modelfilePrompt: Provider["ownPrompt"] = async (model, { baseURL, apiKey, headers, fetch }, signal) => {
  const shown = await fetch(`${baseURL.replace(/\/v1$/, "")}/api/show`, {
    headers: {
      "content-type": "application/json",
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
      ...headers,
    },
    body: JSON.stringify({ model }),
    signal,
  });
  const { system } = (await shown.json()) as { system?: unknown };
  return typeof system === "string" && system ? system : undefined;
};

const OPENAI = {
  baseUrl: () => env.OPENAI_BASE_URL || "https://api.openai.com/v1",
  keyVariables: ["OPENAI_API_KEY"],
};

/** Each SDK package loads only when its provider is used. */
export const REMOTE_PROVIDERS: Record<Exclude<ProviderName, "local">, Provider> = {
  /** OpenAI's chat completions. It heeds `OPENAI_BASE_URL`. */
  openai: {
    ...OPENAI,
    // Strict mode refuses ordinary schemas, such as one with an optional field.
    options: { openai: { strictJsonSchema: false } },
    create: async (name, settings) => (await import("@ai-sdk/openai")).createOpenAI(settings).chat(name),
  },
  /** OpenAI's Responses API, with `store: false`. It heeds `OPENAI_BASE_URL`. */
  "openai-responses": {
    ...OPENAI,
    options: { openai: { store: false, strictJsonSchema: false } },
    create: async (name, settings) => (await import("@ai-sdk/openai")).createOpenAI(settings).responses(name),
  },
  /** Anthropic's Messages API. */
  anthropic: {
    baseUrl: () => "https://api.anthropic.com/v1",
    keyVariables: ["ANTHROPIC_API_KEY"],
    create: async (name, settings) => (await import("@ai-sdk/anthropic")).createAnthropic(settings)(name),
  },
  /** The Gemini API. */
  google: {
    baseUrl: () => "https://generativelanguage.googleapis.com/v1beta",
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    create: async (name, settings) =>
      (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(name),
  },
  /** xAI's Responses API, with `store: false`. Install `@ai-sdk/xai@3`. */
  xai: {
    baseUrl: () => "https://api.x.ai/v1",
    keyVariables: ["XAI_API_KEY"],
    // Otherwise xAI keeps each conversation, with the secrets in it, for 30 days.
    options: { xai: { store: false } },
    async create(name, settings) {
      const sdk = await importOptional<typeof import("@ai-sdk/xai")>("@ai-sdk/xai", "3", "xai: models");
      return sdk.createXai(settings).responses(name);
    },
  },
  /** Azure OpenAI. Install `@ai-sdk/azure@3`, and set `AZURE_RESOURCE_NAME` or `baseUrl`. */
  azure: {
    baseUrl: () => env.AZURE_RESOURCE_NAME && `https://${env.AZURE_RESOURCE_NAME}.openai.azure.com/openai`,
    baseUrlVariable: "AZURE_RESOURCE_NAME",
    keyVariables: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
    options: { openai: { strictJsonSchema: false } },
    async create(name, settings) {
      const sdk = await importOptional<typeof import("@ai-sdk/azure")>("@ai-sdk/azure", "3", "azure: models");
      return sdk.createAzure(settings).chat(name);
    },
  },
  /**
   * Amazon Bedrock. Install `@ai-sdk/amazon-bedrock@4`, and set `AWS_REGION`. An AWS access key pair works in
   * place of a key.
   */
  bedrock: {
    baseUrl: () => env.AWS_REGION && `https://bedrock-runtime.${env.AWS_REGION}.amazonaws.com`,
    baseUrlVariable: "AWS_REGION",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    keyless: () => Boolean(env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY),
    secretVariables: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
    async create(name, settings) {
      type Sdk = typeof import("@ai-sdk/amazon-bedrock");
      const sdk = await importOptional<Sdk>("@ai-sdk/amazon-bedrock", "4", "bedrock: models");
      return sdk.createAmazonBedrock(settings)(name);
    },
  },
  /** Groq's chat completions. */
  groq: {
    baseUrl: () => "https://api.groq.com/openai/v1",
    keyVariables: ["GROQ_API_KEY"],
    create: compatible,
  },
  /** Together AI's chat completions. */
  together: {
    baseUrl: () => "https://api.together.xyz/v1",
    keyVariables: ["TOGETHER_API_KEY"],
    create: compatible,
  },
  /**
   * An Ollama server, at `OLLAMA_HOST`. Without a system prompt of yours, the Modelfile's is kept. Ollama
   * silently drops old turns that overflow its context, so raise `OLLAMA_CONTEXT_LENGTH`.
   */
  ollama: {
    baseUrl: ollamaUrl,
    keyVariables: [],
    keyless: () => true,
    create: compatible,
    ownPrompt: modelfilePrompt,
  },
  /** Any chat-completions server, at `baseUrl`. A key is optional. OpenAI's is never handed to it. */
  compatible: {
    baseUrl: () => undefined,
    keyVariables: ["COMPATIBLE_API_KEY"],
    keyless: () => true,
    create: compatible,
  },
};
