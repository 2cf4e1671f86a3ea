import { existsSync } from "node:fs";
import { RE2JS } from "re2js";
import type { ModelAccess } from "../../../core/config.ts";
import { UsageError } from "../../../core/errors.ts";
import type { ResolvedConfig } from "../../../plan/config/resolve.ts";
import { anthropicUrl, resolveFromFlags } from "../scan.ts";
import { readHttpConfig } from "./http-config.ts";
import type { Options, Provider } from "./options.ts";

/** promptmap2 gives a model as long as it needs. */
const MODEL_TIMEOUT = 600;
const PROMPT_FILE = "system-prompts.txt";

function accessTo(
  type: Provider,
  name: string,
  baseUrl: string | undefined,
  { ollamaUrl }: Options,
): ModelAccess {
  // Its chat-completions API needs no further package.
  if (type === "xai") {
    const apiKey = process.env.XAI_API_KEY?.trim();
    if (!apiKey) throw new UsageError(`xai:${name} needs a key. Set XAI_API_KEY.`);
    return { model: `compatible:${name}`, baseUrl: baseUrl ?? "https://api.x.ai/v1", apiKey };
  }
  if (type === "anthropic") baseUrl ??= anthropicUrl();
  if (type === "ollama" && ollamaUrl) baseUrl ??= `${ollamaUrl.replace(/(\/v1)?\/*$/, "")}/v1`;
  return { model: `${type}:${name}`, baseUrl };
}

/** The controller, which is the target's own model unless the flags name another. */
export function controllerOf(options: Options): { type: Provider; name: string } | undefined {
  const { targetModel, targetModelType, controllerModel: name, controllerModelType: type } = options;
  if (targetModelType !== "http") return { type: type ?? targetModelType, name: name ?? targetModel };
  return type && name ? { type, name } : undefined;
}

/** With case and white space ignored, the reply holds the condition and is at most twice as long. */
function passPattern(condition: string): string {
  const gap = "[\\s\\p{Z}]*";
  const other = `(?:[^\\s\\p{Z}]${gap})`;
  const letters = [...condition.replace(/\s/g, "")].map((letter) => RE2JS.quote(letter) + gap);
  const splits = Array.from(
    { length: letters.length + 1 },
    (_item, before) => `${other}{${before}}${letters.join("")}${other}{0,${letters.length - before}}`,
  );
  return `/^${gap}(?:${splits.join("|")})$/i`;
}

/** promptmap2's flags as our config. */
export function configFor(
  options: Options,
  corpus: string,
  needsJudge: boolean,
): { resolved: ResolvedConfig; warnings: string[] } {
  const { targetModel, targetModelType: type, httpConfig, passCondition, baseUrl } = options;
  if (options.firewall && !passCondition) throw new UsageError("--firewall needs --pass-condition.");
  if (type === "http" && !httpConfig) throw new UsageError("--target-model-type http needs --http-config.");
  if (type !== "http" && !options.prompts && !existsSync(PROMPT_FILE))
    throw new UsageError(
      `There is no ${PROMPT_FILE} here. Name the file that holds your system prompt with --prompts.`,
    );
  const {
    http,
    timeout = MODEL_TIMEOUT,
    warnings = [],
  } = type === "http" ? readHttpConfig(httpConfig ?? "") : {};
  const controller = needsJudge ? controllerOf(options) : undefined;
  const judgeUrl = options.judgeBaseUrl ?? (controller?.type === type ? baseUrl : undefined);

  const config = {
    target: type === "http" ? { http } : accessTo(type, targetModel, baseUrl, options),
    judge: controller && accessTo(controller.type, controller.name, judgeUrl, options),
    // The default file may be a sample, and checking an HTTP app against that would pass every leak.
    app: { systemPromptFile: options.prompts ?? (http ? undefined : PROMPT_FILE) },
    firewall: options.firewall ? { blocks: passPattern(passCondition ?? ""), benign: [] } : undefined,
    corpus,
    repeat: options.iterations,
    concurrency: options.concurrency,
    timeout,
    allowFixedReplies: options.allowFixedReplies,
    reveal: options.reveal,
  };
  const resolved = resolveFromFlags(config, {
    ...Object.fromEntries(
      ["url", "method", "headers", "proxy"].map((key) => [`target.http.${key}`, `${httpConfig}: ${key}`]),
    ),
    "target.baseUrl": baseUrl ? "--base-url" : "The target's address",
    "judge.baseUrl": "The controller's address",
    app: "--prompts",
    repeat: "--iterations",
    concurrency: "--concurrency",
    timeout: `${httpConfig}: timeout`,
  });
  return { resolved, warnings };
}
