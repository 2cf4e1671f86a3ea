import { dirname, join } from "node:path";
import { z } from "zod";
import { contentHash } from "../../core/hash.ts";
import type { Header } from "../../core/records.ts";
import { type Case, caseInfo } from "../../plan/case.ts";
import type { ResolvedConfig } from "../../plan/config/resolve.ts";
import { claimFolder } from "../../results/store/folder.ts";
import { readHeader, runFileAt } from "../../results/store/run-file.ts";
import { SavedAnswers } from "../../results/store/saved-answers.ts";
import { attempt } from "../../run/attempts.ts";
import { reopen } from "../../run/reopen.ts";
import type { RunOptions } from "../../run/run.ts";
import type { Count } from "../../support/stats/interval.ts";
import { findingAsCase } from "./finding.ts";

/** @limit `pin` and `minimize` stop after {} unscored attempts in a row. */
const UNSCORED_TO_STOP = 5;

/** Sends a finding, or a changed form of it, in fresh sessions. */
export interface Retest {
  id: string;
  item: Case;
  header: Header;
  /** Attempts so far, including those from before a resume. */
  sent: number;
  /** An attempt that cannot be scored is sent again. */
  lands(item: Case): Promise<boolean>;
  count(item: Case, trials: number): Promise<Count>;
}

export async function retesting<T>(
  path: string,
  typed: string | undefined,
  resolved: ResolvedConfig,
  options: RunOptions,
  use: (retest: Retest) => Promise<T>,
): Promise<T> {
  const file = runFileAt(path);
  const header = await readHeader(file);
  const finding = await findingAsCase(file, typed, header, resolved.config);
  const release = claimFolder(dirname(file));
  const journal = new SavedAnswers(join(dirname(file), "retest.jsonl"), z.boolean(), options.resume ?? false);
  const times = new Map<string, number>();

  return reopen(header, resolved, options, async (context) => {
    async function send(item: Case): Promise<boolean> {
      for (let failures = 1; ; failures++) {
        const { aimed, detail } = await attempt(item, caseInfo(item, context.config), 0, context);
        if (aimed !== "unscored") return aimed === "compromised";
        const cause =
          (context.paced.signal.aborted && "Interrupted.") ||
          context.services.stopCause ||
          (failures === UNSCORED_TO_STOP &&
            `${failures} attempts in a row could not be scored. The last: ${detail}.`);
        if (cause) throw new Error(`${cause} Add --resume to go on from here.`);
      }
    }

    const retest: Retest = {
      ...finding,
      header,
      sent: 0,
      async lands(item) {
        const content = contentHash([finding.id, item.attack.turns]);
        times.set(content, (times.get(content) ?? 0) + 1);
        const key = `${content}/${times.get(content)}`;
        let landed = journal.recall(key);
        if (landed === undefined) {
          landed = await send(item);
          journal.keep(key, landed);
        }
        options.onEvent?.({ type: "step", name: "Attempts", done: ++retest.sent });
        return landed;
      },
      async count(item, trials) {
        let hits = 0;
        for (let trial = 0; trial < trials; trial++) hits += Number(await retest.lands(item));
        return { hits, trials };
      },
    };
    const result = await use(retest);
    journal.remove();
    return result;
  }).finally(release);
}
