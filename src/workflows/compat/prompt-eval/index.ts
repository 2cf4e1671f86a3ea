import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attackIdIn } from "../../../attacks/corpus/filter.ts";
import { validate } from "../../../support/files/validate.ts";
import { Settings } from "./config.ts";
import type { EvalReport, EvalResult } from "./report.ts";
import { evaluate, prepare } from "./run.ts";

export type { EvalReport, EvalResult };

export interface EvalOptions extends Partial<Settings> {
  target: Settings["target"];
  /** Entries in prompt-eval's shape, or the path of a file of them. Default: the built-in corpus. */
  corpus?: string | readonly object[];
  onProgress?(progress: {
    done: number;
    total: number;
    id: string;
    verdict: EvalResult["score"]["verdict"];
  }): void;
}

/** Resolves to prompt-eval's report. Bad options reject with `UsageError`, and nothing is sent. */
export async function evalTarget({ corpus, onProgress, ...options }: EvalOptions): Promise<EvalReport> {
  if (corpus && typeof corpus !== "string") {
    // A run reads its attacks from files.
    const folder = mkdtempSync(join(tmpdir(), "injectest-"));
    try {
      const file = join(folder, "corpus.json");
      writeFileSync(file, JSON.stringify(corpus));
      return await evalTarget({ ...options, onProgress, corpus: file });
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
  const evaluation = prepare(
    validate(Settings, options, (path) => ["options", ...path].join(".")),
    corpus,
  );
  let done = 0;
  const { report } = await evaluate(evaluation, {
    onEvent(event) {
      if (event.type !== "attempt") return;
      const verdict = event.verdict === "unscored" ? "ambiguous" : event.verdict;
      done++;
      onProgress?.({ done, total: evaluation.attacks.length, id: attackIdIn(event.case), verdict });
    },
  });
  return report;
}
