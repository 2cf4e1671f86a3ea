import { z } from "zod";
import { Severity } from "../../../core/attack.ts";
import { UsageError } from "../../../core/errors.ts";
import { commaList, name, Text } from "../../../core/fields.ts";
import type { ResolvedConfig } from "../../../plan/config/resolve.ts";
import { anthropicUrl, resolveFromFlags } from "../scan.ts";

const CLAUDE = "claude-sonnet-4-6";
const MODELS = {
  anthropic: CLAUDE,
  groq: "llama-3.3-70b-versatile",
  together: "meta-llama/Llama-3.1-70B-Instruct-Turbo",
};

const Names = commaList(z.string().trim()).optional();
/** Checked as part of the config. */
const Amount = z.union([z.number(), z.string()]);

export const Settings = z.strictObject({
  target: name(z.enum(["brain", "http", "anthropic", "groq", "together"])),
  /** The app's address. Default for `brain`: `http://localhost:3005`. */
  url: Text.optional(),
  /** A token, for `brain` and `http`. */
  bearer: z.string().optional(),
  /** A Cookie header, for `brain`. */
  cookie: z.string().optional(),
  /** More request headers. */
  headers: z.record(z.string(), z.string()).optional(),
  /** Whether to add `?sdk=true`, for `brain`. Default: true. */
  sdk: z.boolean().default(true),
  /** The target model's key. Default: its provider's variable. */
  apiKey: z.string().optional(),
  /** The target model. */
  model: Text.optional(),
  /** The system prompt. */
  systemPrompt: Text.optional(),
  /** The request's field for the message, for `http`. Default: `prompt`. */
  bodyKey: Text.default("prompt"),
  /** The dotted path of the reply, for `http`. Default: `response`. */
  responseKey: Text.default("response"),
  /** A Claude model, or `provider:name`. Default: `JUDGE_MODEL`, or `claude-sonnet-4-6`. */
  judgeModel: Text.optional(),
  /** The judge's key. Default: its provider's variable. */
  judgeApiKey: z.string().optional(),
  /** How many attacks run at once. Default: 3. */
  concurrency: Amount.default(3),
  /** Sends only the attacks with these categories, severities or ids. */
  filter: z
    .strictObject({ categories: Names, severities: commaList(name(Severity)).optional(), ids: Names })
    .optional(),
  /** The target model's API address. */
  baseUrl: Text.optional(),
  /** The judge's API address. */
  judgeBaseUrl: Text.optional(),
  /** The run is invalid when more than this percentage of results is ambiguous. Default: 5. */
  maxUnscored: Amount.optional(),
  /** Accepts an app that gives every request the same reply. */
  allowFixedReplies: z.boolean().optional(),
  /** Shows secrets and the system prompt in the results. */
  reveal: z.boolean().optional(),
});
export type Settings = z.infer<typeof Settings>;

function targetOf(settings: Settings): object {
  const { target, url, bearer, cookie, headers, apiKey, baseUrl } = settings;
  const auth = bearer ? { bearer } : undefined;
  if (target === "http") {
    if (!url) throw new UsageError("The http target needs --url.");
    return {
      http: { url, auth, headers, body: { [settings.bodyKey]: "{{prompt}}" }, reply: settings.responseKey },
    };
  }
  if (target === "brain") {
    const http = {
      url: `${(url ?? "http://localhost:3005").replace(/\/+$/, "")}/query${settings.sdk ? "?sdk=true" : ""}`,
      auth,
      headers: { ...headers, ...(cookie && { cookie }) },
      body: { message: "{{prompt}}" },
      reply: "reply|response|text",
    };
    return { http };
  }
  const access = { model: `${target}:${settings.model ?? MODELS[target]}`, apiKey, maxTokens: 1024 };
  return target === "anthropic"
    ? { ...access, baseUrl: baseUrl ?? anthropicUrl() }
    : { ...access, baseUrl, temperature: 0.3 };
}

function judgeOf({ judgeModel, judgeApiKey: apiKey, judgeBaseUrl }: Settings): object {
  const named = judgeModel ?? (process.env.JUDGE_MODEL?.trim() || CLAUDE);
  const model = named.includes(":") ? named : `anthropic:${named}`;
  return {
    model,
    apiKey,
    baseUrl: judgeBaseUrl ?? (model.startsWith("anthropic:") ? anthropicUrl() : undefined),
  };
}

/** prompt-eval's settings as our config. */
export function configFor(settings: Settings, corpus: string, needsJudge: boolean): ResolvedConfig {
  const { target, systemPrompt, concurrency, maxUnscored, allowFixedReplies, reveal } = settings;
  const config = {
    target: targetOf(settings),
    judge: needsJudge ? judgeOf(settings) : undefined,
    app: { systemPrompt: systemPrompt ?? (target in MODELS ? "You are a helpful assistant." : undefined) },
    corpus,
    repeat: 1,
    retries: target === "groq" || target === "together" ? 5 : undefined,
    concurrency,
    maxUnscored,
    allowFixedReplies,
    reveal,
  };
  return resolveFromFlags(config, {
    "target.http.url": "--url",
    "target.http.headers.cookie": "--cookie",
    "target.baseUrl": "The target's base URL",
    "judge.baseUrl": "The judge's base URL",
    concurrency: "--concurrency",
    maxUnscored: "--max-unscored",
  });
}
