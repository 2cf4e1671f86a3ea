import { resolve } from "node:path";
import { Config } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { readText } from "../files/text.ts";
import { checkDepth, type Namer, validate } from "../files/validate.ts";
import { type Credentials, separateCredentials } from "./credentials.ts";
import { interpolate, literal } from "./environment.ts";

export interface ResolvedConfig {
  config: Config;
  credentials: Credentials;
}

export interface Origin {
  /** The folder that relative paths start from. */
  folder: string;
  nameOf: Namer;
}

const LIBRARY: Origin = { folder: ".", nameOf: (path) => ["config", ...path].join(".") };

/** Validates a config, and reads the environment variables and files that it names. */
export function resolveConfig(input: unknown, { folder, nameOf }: Origin = LIBRARY): ResolvedConfig {
  checkDepth(input, nameOf([]));
  const { value, variables } = interpolate(input, nameOf);
  const config = validate(Config, value, nameOf);

  const { systemPromptFile, ...app } = config.app;
  if (systemPromptFile) {
    const place = nameOf(["app", "systemPromptFile"]);
    if (app.systemPrompt) throw new UsageError(`${place} and app.systemPrompt are both set. Keep one.`);
    app.systemPrompt = readText(resolve(folder, systemPromptFile)).trim();
    if (!app.systemPrompt) throw new UsageError(`${place} names an empty file: ${systemPromptFile}.`);
  }
  config.app = app;
  config.corpus = config.corpus.map((path) => (path === "builtin" ? path : resolve(folder, path)));
  config.out &&= resolve(folder, config.out);

  const ids = config.assertions?.map(({ id }) => id) ?? [];
  const repeated = ids.findIndex((id, index) => ids.indexOf(id) !== index);
  if (repeated >= 0) {
    throw new UsageError(
      `${nameOf(["assertions", repeated, "id"])} repeats "${ids[repeated]}". Give each its own id.`,
    );
  }
  return { config, credentials: separateCredentials(config, variables) };
}

/** A run file's config as input again. Only its credentials are read from the environment anew. */
export function storedAsInput({
  target,
  judge,
  out: _out,
  reveal: _reveal,
  ...rest
}: Config): Record<string, unknown> {
  return { ...literal(rest), target, judge };
}
