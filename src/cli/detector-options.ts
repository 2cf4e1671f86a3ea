import { UsageError } from "../core/errors.ts";
import { DetectorOptions } from "../defenses/detector/index.ts";
import { readSettings, type Settings } from "../defenses/detector/settings.ts";
import { validate } from "../support/files/validate.ts";
import { choiceFlag } from "./flag-values.ts";
import type { Flags } from "./flags.ts";

const FLAG_OF: Record<string, string> = {
  llm: "--model",
  "llm.model": "--model",
  "llm.baseUrl": "--base-url",
  llmWhen: "--llm-when",
};

/** The detector's settings, with the flags laid over them. */
export function detectorSettings(flags: Flags): Settings {
  const { enabled, ...base } = readSettings(
    flags.settings as string | undefined,
    flags.llm as string | undefined,
  );
  const access = flags.model === undefined ? base.llm : { model: flags.model };
  const llm = flags.baseUrl === undefined ? access : { ...access, baseUrl: flags.baseUrl };
  const given = {
    classifier: flags.classifier ?? base.classifier,
    llm,
    llmWhen: flags.llmWhen ?? base.llmWhen,
  };
  const options = validate(
    DetectorOptions,
    given,
    (path) => FLAG_OF[path.join(".")] ?? `--${path.join(".")}`,
  );

  const engine = choiceFlag("engine", flags.engine, ["offline", "transformer", "llm"]);
  if (engine === "offline") return { enabled };
  if (engine === "transformer" && !options.classifier)
    throw new UsageError("--engine transformer needs --classifier NAME.");
  if (engine === "llm" && !options.llm)
    throw new UsageError("--engine llm needs --model PROVIDER:NAME, or --settings.");
  return engine === "transformer" ? { enabled, classifier: options.classifier } : { enabled, ...options };
}
