/** A model provider, as its SDKs find it. */
export interface Provider {
  /** The variables from which its SDKs read their base URL. */
  urls: string[];
  /** Those that hold its key. */
  keys: string[];
  /** What its SDKs call when no variable is set. With none, each account has an address of its own. */
  address?: string;
}

export const PROVIDERS: Record<string, Provider> = {
  openai: { urls: ["OPENAI_BASE_URL", "OPENAI_API_BASE"], keys: ["OPENAI_API_KEY"] },
  anthropic: { urls: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"], keys: ["ANTHROPIC_API_KEY"] },
  google: { urls: ["GOOGLE_GEMINI_BASE_URL"], keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"] },
};
