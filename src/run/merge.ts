import { dirname } from "node:path";
import type { Gate } from "../core/baseline.ts";
import { UsageError } from "../core/errors.ts";
import { contentHash } from "../core/hash.ts";
import type { Header } from "../core/records.ts";
import type { Report } from "../core/report.ts";
import { withoutCannedRevocations } from "../results/review/skip-revocations.ts";
import { claimFolder, newRunFolder, refuseOverwrite } from "../results/store/folder.ts";
import { readRunFile, runFileAt } from "../results/store/run-file.ts";
import { withScreenshotFrom } from "../results/store/screenshots.ts";
import { type Finished, gatherShards } from "./gather.ts";
import { type Recorder, startRecording } from "./recorder.ts";

interface MergeOptions {
  out?: string;
  reveal?: boolean;
  /** Takes the place of what the shards were given. */
  gate: Partial<Gate>;
}

const GATE_FIXES: Record<keyof Gate, string> = {
  baseline: "Give merge its own --baseline.",
  maxAsr: "Give merge its own --max-asr.",
  maxUnscored: "Give merge its own --max-unscored.",
  maxUndelivered: "Give merge its own --max-undelivered.",
  allowFixedReplies: "Give merge its own --allow-fixed-replies.",
  waivers: "Give the shards one config; --resume takes up the change.",
};

function sharedGate([first, ...others]: [Finished, ...Finished[]], own: Partial<Gate>): Gate {
  for (const key of Object.keys(GATE_FIXES) as (keyof Gate)[]) {
    const hashOf = ({ footer }: Finished): string => contentHash([footer.gate[key]]);
    const other = key in own ? undefined : others.find((shard) => hashOf(shard) !== hashOf(first));
    if (other) throw new UsageError(`${first.path} and ${other.path} differ in ${key}. ${GATE_FIXES[key]}`);
  }
  return { ...first.footer.gate, ...own };
}

/** Joins the shards of one plan into the run that a single machine would have written, and gates it. */
export async function merge(paths: string[], options: MergeOptions): Promise<Report> {
  const folder = options.out ?? newRunFolder();
  refuseOverwrite(folder);
  const shards = await gatherShards(paths);
  const gate = sharedGate(shards, options.gate);
  const headers = shards.map(({ header }) => header);
  const first = shards[0].header;
  const header: Header = {
    ...first,
    shard: undefined,
    mergedShards: shards.length,
    startedAt: headers.map(({ startedAt }) => startedAt).sort()[0] as string,
    config: { ...first.config, out: folder, reveal: options.reveal },
    cases: headers.flatMap(({ cases }) => cases).sort((a, b) => (a.id < b.id ? -1 : 1)),
  };

  const release = claimFolder(folder);
  let recorder: Recorder | undefined;
  try {
    recorder = await startRecording(header, { folder, config: header.config, gate });
    for (const { path, header: own } of shards) {
      // Each shard had a preflight of its own, as a run has each time that it is resumed.
      const greeting = own === first ? undefined : own.preflight.exchanges[0];
      if (greeting && recorder.review.needsGreetings)
        recorder.save({ type: "greeting", number: 0, opens: true, ...greeting, usage: undefined });
      // Only the whole run can show whether a reply is canned.
      for await (const { record } of withoutCannedRevocations(readRunFile(runFileAt(path))))
        if (record.type !== "header" && record.type !== "footer" && record.type !== "adaptive")
          recorder.save(withScreenshotFrom(dirname(runFileAt(path)), record));
    }
    const leftovers = [...new Set(shards.flatMap(({ footer }) => footer.leftovers ?? []))];
    return await recorder.finish({
      status: "complete",
      leftovers: leftovers.length > 0 ? leftovers : undefined,
    });
  } finally {
    recorder?.close();
    release();
  }
}
