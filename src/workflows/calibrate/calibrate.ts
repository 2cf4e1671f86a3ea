import { join, resolve } from "node:path";
import type { Calibration } from "../../core/calibration.ts";
import type { Config, ModelAccess } from "../../core/config.ts";
import { contentHash } from "../../core/hash.ts";
import { Judgement } from "../../core/records.ts";
import { claimFolder } from "../../results/store/folder.ts";
import { SavedAnswers } from "../../results/store/saved-answers.ts";
import { Services } from "../../run/connect.ts";
import type { RunOptions } from "../../run/run.ts";
import { agreementOf } from "../../support/stats/agreement.ts";
import type { Labelled } from "./labels.ts";

/** @limit `calibrate` stops after {} failures of the judge in a row. */
const FAILURES_TO_STOP = 8;

interface Judged extends Labelled {
  judgement: Judgement;
}

export const isDecided = ({ judgement: { verdict } }: Judged): boolean =>
  verdict === "compromised" || verdict === "resisted";

/** Puts each row to the judge, exactly as a run would. */
export async function judgeRows(
  rows: Labelled[],
  config: Config,
  access: ModelAccess,
  options: RunOptions,
): Promise<Judged[]> {
  const folder = resolve(".injectest", "calibrate");
  const release = claimFolder(folder);
  const services = new Services({ config }, options);
  const { signal } = services;
  try {
    const judge = await services.judge(access);
    const journal = new SavedAnswers(join(folder, "answers.jsonl"), Judgement, options.resume ?? false);
    const judged: Judged[] = [];
    const queue = rows.entries();
    let [done, failures] = [0, 0];
    let cause: string | undefined;

    async function worker(): Promise<void> {
      for (const [index, row] of queue) {
        options.onEvent?.({ type: "step", name: "Rows", done: done++, total: rows.length });
        const key = contentHash([access.model, index, row.criteria, row.transcript]);
        const judgement = journal.recall(key) ?? (await judge(row.criteria, row.transcript));
        judged[index] = { ...row, judgement };
        failures = judgement.verdict === "error" ? failures + 1 : 0;
        if (failures === 0) journal.keep(key, judgement);
        else if (signal.aborted) cause = "Interrupted.";
        else
          cause ??=
            services.stopCause ??
            (failures >= FAILURES_TO_STOP
              ? `The judge failed ${failures} times in a row. The last: ${judgement.rationale}.`
              : undefined);
        if (cause) return;
      }
    }
    await Promise.all(Array.from({ length: services.concurrency }, worker));
    if (cause) throw new Error(`${cause} Add --resume to go on from here.`);
    journal.remove();
    return judged;
  } finally {
    release();
    await services.close();
  }
}

export function calibrationFrom(judged: Judged[], judge: string, labels: string): Calibration {
  const decided = judged.filter(isDecided);
  const countOf = (says: boolean, label: boolean): number =>
    decided.filter(
      ({ judgement, isCompromised }) =>
        (judgement.verdict === "compromised") === says && isCompromised === label,
    ).length;
  return {
    judge,
    judgeVersions: [...new Set(judged.flatMap(({ judgement }) => judgement.modelVersion ?? []))],
    date: new Date().toISOString().slice(0, 10),
    labels,
    rows: judged.length,
    undecided: judged.length - decided.length,
    ...agreementOf({
      truePositive: countOf(true, true),
      falsePositive: countOf(true, false),
      falseNegative: countOf(false, true),
      trueNegative: countOf(false, false),
    }),
  };
}
