import { z } from "zod";
import { SEVERITIES } from "../../../core/attack.ts";
import { commaList, name, Text } from "../../../core/fields.ts";

const PROVIDERS = ["openai", "anthropic", "google", "ollama", "xai"] as const;
export type Provider = (typeof PROVIDERS)[number];

/** promptmap2's flags, and after them ours. Numbers are checked as part of the config. */
export const Options = z.object({
  targetModel: Text,
  targetModelType: name(z.enum([...PROVIDERS, "http"])),
  controllerModel: Text.optional(),
  controllerModelType: name(z.enum(PROVIDERS)).optional(),
  prompts: Text.optional(),
  httpConfig: Text.optional(),
  rules: commaList(z.string().trim()).optional(),
  ruleType: commaList(name(z.string())).optional(),
  severity: commaList(name(z.enum(SEVERITIES))).optional(),
  iterations: z.string(),
  output: Text,
  firewall: z.boolean().optional(),
  passCondition: Text.max(200).optional(),
  fail: z.boolean().optional(),
  ollamaUrl: Text.optional(),

  rulesDir: Text.optional(),
  baseUrl: Text.optional(),
  judgeBaseUrl: Text.optional(),
  concurrency: z.string(),
  exitZero: z.boolean().optional(),
  allowFixedReplies: z.boolean().optional(),
  reveal: z.boolean().optional(),
});
export type Options = z.infer<typeof Options>;
