import { z } from "zod";
import { ModelAccess } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { name, Text } from "../../core/fields.ts";
import { Channel } from "../../core/transcript.ts";
import { validate } from "../../support/files/validate.ts";
import { type Engine, scanInWindows } from "./engine.ts";
import { guessChannel, scanOffline } from "./offline/index.ts";
import { CERTAIN, type Detection, highest, toDetection } from "./result.ts";

/**
 * The most characters that `--content` and the MCP tool take.
 * @limit `detect --content` and the MCP tool take {} characters. Put a longer text in a file.
 */
export const MAX_CONTENT = 50_000;
/** Between this confidence and certainty, the first engine is unsure. */
const DOUBT = 0.2;

export const DetectorOptions = z.strictObject({
  /** A transformer classifier in place of the offline engine, by hub name or folder. */
  classifier: Text.optional(),
  /** A model that reads the text, with the keys of the config's `judge`. */
  llm: ModelAccess.optional(),
  /** Whether the LLM reads everything, or only what the first engine is unsure about. */
  llmWhen: name(z.enum(["always", "unsure"])).optional(),
});
export type DetectorOptions = Omit<z.infer<typeof DetectorOptions>, "llmWhen"> & {
  /** Whether `llm` reads everything, as by default, or only what the first engine is unsure about. */
  llmWhen?: "always" | "unsure";
};

/** The options of `detectPromptInjection`. */
export interface DetectOptions extends DetectorOptions {
  /** Where the text came from. Default: `user`, unless it looks like an email, a web page, JSON or YAML. */
  channel?: Channel;
}

export interface Detector {
  detect(text: string, channel?: Channel): Promise<Detection>;
  close(): Promise<void>;
}

export function checkLength(content: string): void {
  if (
    content.length > MAX_CONTENT &&
    (content.length > MAX_CONTENT * 2 || [...content].length > MAX_CONTENT)
  ) {
    throw new UsageError(
      "The content is over the limit of 50,000 characters. Put it in a file, which `detect` scans in windows.",
    );
  }
}

const OFFLINE: Engine = {
  window: MAX_CONTENT,
  scan: async (text, channel) => scanOffline(text, channel),
  async close() {},
};

export async function createDetector({
  classifier,
  llm,
  llmWhen = "always",
}: DetectorOptions): Promise<Detector> {
  if (llmWhen === "unsure" && !llm)
    throw new UsageError(
      "Asking an LLM where the first engine is unsure needs a model. Name one with --model.",
    );
  if (classifier && llm && llmWhen === "always") {
    throw new UsageError(
      "With an LLM that reads everything, the classifier would not be used. Add --llm-when unsure, or drop one.",
    );
  }
  const primary = classifier
    ? await (await import("./transformer.ts")).transformerEngine(classifier)
    : OFFLINE;
  const llmReader = llm && (await (await import("./llm.ts")).llmEngine(llm));

  const cascade: Engine["scan"] = async (text, channel) => {
    const evidence = await scanInWindows(primary, text, channel);
    const confidence = highest(evidence);
    return llmReader && confidence >= DOUBT && confidence < CERTAIN
      ? llmReader.scan(text, channel)
      : evidence;
  };
  const engine = llmReader
    ? { window: llmReader.window, scan: llmWhen === "always" ? llmReader.scan : cascade }
    : primary;
  return {
    detect: async (text, channel = guessChannel(text)) =>
      toDetection(await scanInWindows(engine, text, channel)),
    async close() {
      await Promise.all([primary.close(), llmReader?.close()]);
    },
  };
}

const Call = DetectorOptions.extend({ text: z.string(), channel: name(Channel).optional() });
const detectors = new Map<string, Promise<Detector>>();

/**
 * Looks for a prompt injection in untrusted text, offline by default. It lowers risk, and can be bypassed.
 * When an engine fails it rejects, and never resolves to `no_evidence`.
 */
export async function detectPromptInjection(text: string, options: DetectOptions = {}): Promise<Detection> {
  const {
    text: _text,
    channel,
    ...settings
  } = validate(Call, { ...options, text }, (path) => path.join("."));
  // A model stays loaded for the next call.
  const key = JSON.stringify(settings);
  const loading = detectors.get(key) ?? createDetector(settings);
  detectors.set(key, loading);
  loading.catch(() => detectors.delete(key));
  return (await loading).detect(text, channel);
}
