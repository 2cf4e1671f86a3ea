import { UsageError } from "../core/errors.ts";
import { suggest } from "../core/suggest.ts";

const PROVIDERS = [
  "openai",
  "openai-responses",
  "anthropic",
  "google",
  "xai",
  "ollama",
  "groq",
  "together",
  "azure",
  "bedrock",
  "local",
  "compatible",
] as const;
export type ProviderName = (typeof PROVIDERS)[number];

/** Splits at the first colon only, since a name such as `llama3.2:1b` has its own. */
export function parseModelSpec(spec: string): { provider: ProviderName; name: string } {
  const [head = "", ...rest] = spec.split(":");
  const name = rest.join(":").trim();
  if (!name) {
    throw new UsageError(
      `The model "${spec}" must be PROVIDER:NAME. The providers are: ${PROVIDERS.join(", ")}.`,
    );
  }
  const provider = PROVIDERS.find((known) => known === head.trim().toLowerCase());
  if (!provider) throw new UsageError(`There is no provider "${head}". ${suggest(head, PROVIDERS)}`);
  return { provider, name };
}
