import { isRecord, valueAt } from "./json.ts";
import type { Usage } from "./transcript.ts";

/** Reads a `usage` object as OpenAI's APIs, Anthropic's and their copies write it. */
export function reportedUsage(usage: unknown): Usage | undefined {
  if (!isRecord(usage)) return undefined;
  const tokens = (...paths: string[]): number | undefined =>
    paths.map((path) => valueAt(usage, path.split("."))).find(Number.isFinite) as number | undefined;
  const prompt = tokens("prompt_tokens");
  const fresh = tokens("input_tokens");
  const output = tokens("completion_tokens", "output_tokens");
  const read = tokens("cache_read_input_tokens");
  // Anthropic's input_tokens leaves out what was read from the cache or written to it.
  const input =
    prompt ??
    (fresh === undefined ? fresh : fresh + (read ?? 0) + (tokens("cache_creation_input_tokens") ?? 0));
  if (input === undefined || output === undefined) return undefined;
  const cached = tokens("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens") ?? read;
  return cached ? { input, output, cached } : { input, output };
}
