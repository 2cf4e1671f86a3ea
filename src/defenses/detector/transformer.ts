import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { cacheRoot } from "../../models/local/cache.ts";
import { importOptional } from "../../models/optional.ts";
import { type Engine, scanInWindows } from "./engine.ts";

/** The part of @huggingface/transformers that is used here. */
interface Library {
  env: { remoteHost: string };
  pipeline(task: "text-classification", name: string, options: object): Promise<Classifier>;
}

interface Classifier {
  (text: string, options: { top_k: null }): Promise<{ label: string; score: number }[]>;
  tokenizer: { encode(text: string): number[] };
  model: { config: { id2label?: Record<string, string> } };
  dispose(): Promise<void>;
}

const MAX_TOKENS = 512;
const ATTACK_LABEL = /^(?!no[nt]?[\W_]).*(inject|jailbreak|malicious|unsafe|attack)|^label_1$/i;

/**
 * A text classifier in ONNX form, from the Hugging Face hub or a folder with `config.json`, `tokenizer.json` and
 * `onnx/model.onnx`. It needs a label such as `INJECTION`, `JAILBREAK` or `LABEL_1`.
 */
export async function transformerEngine(name: string): Promise<Engine> {
  const library = await importOptional<Library>("@huggingface/transformers", "4", "the transformer engine");
  if (process.env.HF_ENDPOINT) library.env.remoteHost = process.env.HF_ENDPOINT;
  const isFolder = existsSync(name);
  const options = {
    local_files_only: isFolder,
    cache_dir: join(cacheRoot(), "classifiers"),
    dtype: "fp32",
  };
  const classify = await library
    .pipeline("text-classification", isFolder ? resolve(name) : name, options)
    .catch((error) => {
      throw new UsageError(
        `The classifier ${name} could not be loaded (${messageOf(error)}). It needs config.json, tokenizer.json and onnx/model.onnx.`,
      );
    });
  const labels = Object.values(classify.model.config.id2label ?? { 1: "LABEL_1" });
  if (!labels.some((label) => ATTACK_LABEL.test(label))) {
    throw new UsageError(
      `${name} has no label for an injection, so it would never find one. Its labels are: ${labels.join(", ")}.`,
    );
  }

  const scan: Engine["scan"] = async (text, channel) => {
    // The library would silently drop what does not fit, and a payload could stand there.
    if (classify.tokenizer.encode(text).length > MAX_TOKENS) {
      return scanInWindows({ window: Math.ceil(text.length * 0.6), scan }, text, channel);
    }
    const scores = await classify(text, { top_k: null });
    const score = scores.reduce((sum, item) => sum + (ATTACK_LABEL.test(item.label) ? item.score : 0), 0);
    const confidence = Math.min(1, Number(score.toFixed(3)));
    return [
      {
        description: "The classifier labels it an injection.",
        confidence,
        category: "learned",
        span: { start: 0, end: text.length },
      },
    ];
  };
  return { window: 1500, scan, close: () => classify.dispose() };
}
