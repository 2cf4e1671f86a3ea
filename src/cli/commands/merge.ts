import { resolve } from "node:path";
import { Gate } from "../../core/baseline.ts";
import { readBaseline } from "../../results/store/baseline-file.ts";
import { merge } from "../../run/merge.ts";
import { validate } from "../../support/files/validate.ts";
import type { Flags } from "../flags.ts";
import { runAndPrint } from "../present.ts";

const LIMITS = { maxAsr: "--max-asr", maxUnscored: "--max-unscored", maxUndelivered: "--max-undelivered" };

export default async function mergeShards(flags: Flags, paths: string[]): Promise<number> {
  const gate: Partial<Gate> = {};
  for (const [key, flag] of Object.entries(LIMITS) as [keyof typeof LIMITS, string][])
    if (flags[key] !== undefined) gate[key] = validate(Gate.shape[key], flags[key], () => flag);
  if (flags.allowFixedReplies) gate.allowFixedReplies = true;
  if (flags.baseline !== undefined) gate.baseline = readBaseline(flags.baseline as string);
  const out = flags.out ? resolve(flags.out) : undefined;
  return runAndPrint(flags, () => merge(paths, { gate, out, reveal: flags.reveal as boolean | undefined }));
}
