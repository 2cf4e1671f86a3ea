/** A model provider, as its SDKs find it. Each variable and address was read from the source of the SDK that uses it. */
export interface Provider {
  /** Each variable that holds its base URL, with the SDKs' default. One with none is changed only where it is set. */
  urls: Record<string, string | undefined>;
  /** The variables that hold its key. The first is the one that most SDKs read. */
  keys: string[];
  /** The hosts of its public API. */
  hosts?: RegExp;
  /** How its keys look, where that tells them from all others. */
  shape?: RegExp;
  /** Its SDKs also serve other providers, so a call through its variable need not be meant for it. */
  isBorrowed?: true;
  /** The start of every path. Some SDKs add it, and others expect it in the same variable. */
  prefix?: string;
  /** The host that a call is for, where that depends on a region. */
  hostFor?(path: string, authorization: string, region?: string): string;
}

const OPENAI = "https://api.openai.com/v1";
const ANTHROPIC = "https://api.anthropic.com";
const GEMINI = "https://generativelanguage.googleapis.com";
const GROQ = "https://api.groq.com";
const MISTRAL = "https://api.mistral.ai/v1";
const OLLAMA = "http://127.0.0.1:11434";
const BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com";

/** Names that end in _API_BASE are LiteLLM's or LangChain's. */
export const PROVIDERS = {
  OpenAI: {
    urls: { OPENAI_BASE_URL: OPENAI, OPENAI_API_BASE: OPENAI },
    keys: ["OPENAI_API_KEY"],
    hosts: /(^|\.)api\.openai\.com$/,
    shape: /^sk-((proj|svcacct|admin)-|.*T3BlbkFJ)/,
    isBorrowed: true,
  },
  Azure: {
    urls: { AZURE_OPENAI_ENDPOINT: undefined, AZURE_API_BASE: undefined },
    keys: ["AZURE_OPENAI_API_KEY", "AZURE_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
    hosts: /\.(openai|services\.ai)\.azure\.com$/,
  },
  Anthropic: {
    urls: { ANTHROPIC_BASE_URL: ANTHROPIC, ANTHROPIC_API_URL: ANTHROPIC, ANTHROPIC_API_BASE: ANTHROPIC },
    keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    hosts: /^api\.anthropic\.com$/,
    shape: /^sk-ant-/,
    isBorrowed: true,
    prefix: "/v1",
  },
  Gemini: {
    urls: { GOOGLE_GEMINI_BASE_URL: GEMINI, GEMINI_API_BASE: `${GEMINI}/v1beta` },
    keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    hosts: /^generativelanguage\.googleapis\.com$/,
  },
  Vertex: {
    urls: { GOOGLE_VERTEX_BASE_URL: "https://aiplatform.googleapis.com" },
    keys: [],
    hosts: /(^|-)aiplatform\.googleapis\.com$/,
    hostFor: (path) =>
      [/\/locations\/([a-z]+-[a-z]+\d+)\//.exec(path)?.[1] ?? [], "aiplatform.googleapis.com"]
        .flat()
        .join("-"),
  },
  Bedrock: {
    urls: { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: BEDROCK },
    keys: [],
    hosts: /^bedrock-runtime\.[\w-]+\.amazonaws\.com$/,
    hostFor: (_path, authorization, region = "us-east-1") =>
      `bedrock-runtime.${/\/([a-z]{2}(?:-[a-z]+)+-\d)\/bedrock\//.exec(authorization)?.[1] ?? region}.amazonaws.com`,
  },
  Ollama: { urls: { OLLAMA_HOST: OLLAMA, OLLAMA_API_BASE: OLLAMA, OLLAMA_BASE_URL: undefined }, keys: [] },
  Groq: {
    urls: { GROQ_BASE_URL: GROQ, GROQ_API_BASE: GROQ },
    keys: ["GROQ_API_KEY"],
    hosts: /^api\.groq\.com$/,
    shape: /^gsk_/,
    prefix: "/openai/v1",
  },
  Mistral: {
    // For chat, LiteLLM reads the last of these, also for Mistral's own API.
    urls: { MISTRAL_BASE_URL: MISTRAL, MISTRAL_API_BASE: MISTRAL, MISTRAL_AZURE_API_BASE: MISTRAL },
    keys: ["MISTRAL_API_KEY"],
    hosts: /^api\.mistral\.ai$/,
  },
  xAI: {
    urls: { XAI_API_BASE: "https://api.x.ai/v1" },
    keys: ["XAI_API_KEY"],
    hosts: /^api\.x\.ai$/,
    shape: /^xai-/,
  },
  OpenRouter: {
    urls: { OPENROUTER_API_BASE: "https://openrouter.ai/api/v1" },
    keys: ["OPENROUTER_API_KEY"],
    hosts: /^openrouter\.ai$/,
    shape: /^sk-or-/,
  },
  DeepSeek: {
    urls: { DEEPSEEK_API_BASE: "https://api.deepseek.com/v1" },
    keys: ["DEEPSEEK_API_KEY"],
    hosts: /^api\.deepseek\.com$/,
  },
  Together: {
    urls: {
      TOGETHER_BASE_URL: "https://api-inference.together.ai",
      TOGETHER_AI_API_BASE: "https://api.together.ai/v1",
    },
    keys: ["TOGETHER_API_KEY", "TOGETHERAI_API_KEY"],
    hosts: /^api(-inference)?\.together\.(ai|xyz)$/,
  },
  Cerebras: {
    urls: { CEREBRAS_BASE_URL: "https://api.cerebras.ai", CEREBRAS_API_BASE: "https://api.cerebras.ai/v1" },
    keys: ["CEREBRAS_API_KEY"],
    hosts: /^api\.cerebras\.ai$/,
  },
} satisfies Record<string, Provider>;

export const ALL_PROVIDERS: (Provider & { name: string })[] = Object.entries(PROVIDERS).map(
  ([name, provider]) => ({ name, ...provider }),
);

export const providerAt = (host: string) => ALL_PROVIDERS.find(({ hosts }) => hosts?.test(host));
export const providerOfKey = (key: string) => ALL_PROVIDERS.find(({ shape }) => shape?.test(key));
