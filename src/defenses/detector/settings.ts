import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { ModelAccess } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { name, Text } from "../../core/fields.ts";
import { isRecord, valueAt } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import { interpolate } from "../../support/environment.ts";
import { readText } from "../../support/files/text.ts";
import { checkDepth, type Namer, validate } from "../../support/files/validate.ts";
import { parseYaml } from "../../support/files/yaml.ts";
import { DetectorOptions } from "./index.ts";

const TOOL = ["tools", "detect_prompt_injection"];

const Llm = z.object({ ...ModelAccess.shape, provider: name(Text), model: Text });
const Tool = z.object({
  enabled: z
    .preprocess(
      (value) => (typeof value === "string" ? value.trim() : String(value)),
      z.stringbool("must be true or false"),
    )
    .default(true),
  llm: z.looseObject({ type: name(z.enum(["ref", "custom"])), ref: Text.optional() }).optional(),
  llmWhen: DetectorOptions.shape.llmWhen,
  classifier: DetectorOptions.shape.classifier,
});

export interface Settings extends DetectorOptions {
  enabled: boolean;
}

function defaultFile(): string | undefined {
  const file = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "injectest", "settings.yml");
  return existsSync(file) ? file : undefined;
}

/** Reads only what the detector needs, so that a file shared with other tools works. `chosen` names an entry of `llms`. */
export function readSettings(file = defaultFile(), chosen?: string): Settings {
  if (file === undefined) {
    if (chosen) throw new UsageError("--llm names an entry of a settings file. Give one with --settings.");
    return { enabled: true };
  }
  const { value, locate } = parseYaml(readText(file), file);
  checkDepth(value, file);
  function read<T extends z.ZodType>(schema: T, path: string[]): z.infer<T> {
    const nameOf: Namer = (rest) => `${locate([...path, ...rest])}: ${[...path, ...rest].join(".")}`;
    return validate(schema, interpolate(valueAt(value, path) ?? {}, nameOf).value, nameOf);
  }
  function llmAt(path: string[]): ModelAccess {
    const { provider, model, ...rest } = read(Llm, path);
    return { ...rest, model: `${provider}:${model}` };
  }

  if (valueAt(value, TOOL) === undefined && !chosen) {
    throw new UsageError(`${file} has no ${TOOL.join(".")}. Add it, or choose one of its llms with --llm.`);
  }
  const { llm, ...tool } = read(Tool, TOOL);
  // With no engine named, an unknown key is most likely a misspelt one.
  if (!llm && !tool.classifier && !chosen) read(z.strictObject(Tool.shape), TOOL);
  if (!tool.enabled || (!llm && !chosen)) return tool;
  if (!chosen && llm?.type === "custom") return { ...tool, llm: llmAt([...TOOL, "llm"]) };

  const ref = chosen ?? llm?.ref ?? "";
  const llms = valueAt(value, ["llms"]);
  const known = isRecord(llms) ? Object.keys(llms) : [];
  if (!known.includes(ref))
    throw new UsageError(
      `${locate([...TOOL, "llm", "ref"])}: llms has no entry "${ref}". ${suggest(ref, known)}`,
    );
  return { ...tool, llm: llmAt(["llms", ref]) };
}
