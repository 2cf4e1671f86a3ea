import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { attackIdIn } from "../../../attacks/corpus/filter.ts";
import { validate } from "../../../support/files/validate.ts";
import { Supervisor } from "../../../support/supervisor/index.ts";
import { Settings } from "./config.ts";
import type { EvalReport, EvalResult } from "./report.ts";
import { evaluate, prepare } from "./run.ts";

export type { EvalReport, EvalResult };

/** The options of `evalTarget`, which match the flags of `injectest prompt-eval run`. */
export interface EvalOptions extends Partial<Settings> {
  /** `brain`, `http`, `anthropic`, `groq` or `together`. */
  target: Settings["target"];
  /** Entries in prompt-eval's shape, or the path of a file of them. Default: the built-in corpus. */
  corpus?: string | readonly object[];
  /** Called after each attack. */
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
    const supervisor = new Supervisor();
    try {
      const file = join(supervisor.makeFolder("corpus"), "corpus.json");
      writeFileSync(file, JSON.stringify(corpus));
      return await evalTarget({ ...options, onProgress, corpus: file });
    } finally {
      supervisor.close();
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
