import { join } from "node:path";
import type { Gate } from "../core/baseline.ts";
import type { Config } from "../core/config.ts";
import { type Footer, type Header, keyOf, type RunRecord } from "../core/records.ts";
import type { Report } from "../core/report.ts";
import { removeReports, writeReports } from "../results/reports/write.ts";
import { Review } from "../results/review/review.ts";
import { RUN_FILE } from "../results/store/folder.ts";
import { RunWriter, readRunFile } from "../results/store/run-file.ts";
import { screenshotKeeper } from "../results/store/screenshots.ts";
import type { Saved } from "../results/summary/load.ts";
import { createMasker } from "../results/summary/mask.ts";
import { isUnreached } from "../results/summary/reach.ts";
import { summarise } from "../results/summary/summarise.ts";
import { Tally } from "../results/summary/tally.ts";
import type { Redactor } from "../support/redact.ts";
import type { Emit } from "./events.ts";

const LANDED_AGAIN = "the attack landed when it was sent again";

interface Recording {
  folder: string;
  /** Default: the folder's run.jsonl. */
  file?: string;
  emit?: Emit;
  config: Config;
  gate: Gate;
  /** Left out for records that come from run files, which are already redacted. */
  redact?: Redactor;
}

export interface Recorder {
  tally: Tally;
  review: Review;
  save(record: RunRecord): void;
  finish(ending: Pick<Footer, "status" | "cause" | "adaptive" | "leftovers">): Promise<Report>;
  close(): void;
}

/** Writes each record to the run file and to the tally, so that a report never differs from its file. */
export async function startRecording(
  start: Header | Saved,
  { folder, file = join(folder, RUN_FILE), emit, config, gate, redact }: Recording,
): Promise<Recorder> {
  const blotted = <T>(record: T): T => redact?.record(record) ?? record;
  const tally =
    "tally" in start ? start.tally : new Tally(blotted(start), createMasker(start, config.reveal));
  const review = new Review(tally.header, { ...gate, refusals: config.app.refusals });
  if ("tally" in start) for await (const { record } of readRunFile(file)) review.add(record);
  removeReports(folder);
  const writer = new RunWriter(file, "tally" in start ? start.end : 0);
  if (!("tally" in start)) writer.write(tally.header);

  const withScreenshotKept = screenshotKeeper(folder);
  const unreached = new Set(tally.header.cases.filter(isUnreached).map(({ id }) => id));

  function save(record: RunRecord): void {
    if (record.type === "revocation" && !tally.canRevoke(record.of)) return;
    if (record.type === "recheck" && record.verdict === "compromised" && record.try === undefined) {
      // Evidence is never dropped, so a check that lands takes the place of the attempt that it repeats.
      save({ type: "revocation", of: keyOf(record), reason: "canned-reply", detail: LANDED_AGAIN });
      save({ ...record, type: "attempt" });
      return;
    }
    const clean = blotted("evidence" in record ? withScreenshotKept(record) : record);
    writer.write(clean);
    tally.add(clean);
    for (const revocation of review.add(clean)) save(revocation);
    if (record.type === "adaptive")
      emit?.({ type: "try", case: record.info.id, calls: record.calls, verdict: record.verdict });
    if (record.type !== "attempt" || record.confirms) return;
    emit?.({
      type: "attempt",
      case: record.case,
      repeat: record.repeat,
      verdict: record.verdict,
      reason: record.reason,
      ...(unreached.has(record.case) && { isUnreached: true }),
    });
  }

  return {
    tally,
    review,
    save,
    async finish(ending) {
      for (const revocation of review.settle(ending.status === "complete")) save(revocation);
      const adaptive = config.adaptive
        ? { budget: config.adaptive, attacker: config.attacker?.model }
        : tally.footer?.adaptive;
      save({ type: "footer", finishedAt: new Date().toISOString(), adaptive, ...ending, gate });
      const report = summarise(tally, folder, gate, config.reveal);
      await writeReports(report, folder);
      return report;
    },
    close: () => writer.close(),
  };
}
