import { dirname } from "node:path";
import type { Gate } from "../../core/baseline.ts";
import type { RunRecord } from "../../core/records.ts";
import { readHeader, readRunFile, runFileAt } from "../store/run-file.ts";
import { createMasker } from "./mask.ts";
import { Tally } from "./tally.ts";

export interface Saved {
  tally: Tally;
  folder: string;
  /** The gate that the run was held to. One that never finished has only its limits. */
  gate: Gate;
  /** Where the last attempt ends. The footer and any torn line lie beyond. */
  end: number;
  /** Where the last record of any kind ends. */
  size: number;
}

/** Reads a run, given its folder or its run file. `onRecord` sees each record. */
export async function loadRun(
  path: string,
  reveal?: boolean,
  onRecord?: (record: RunRecord) => void,
): Promise<Saved> {
  const file = runFileAt(path);
  const header = await readHeader(file);
  const tally = new Tally(header, createMasker(header, reveal));
  let last = 0;
  let size = 0;
  for await (const { record, end } of readRunFile(file)) {
    tally.add(record);
    onRecord?.(record);
    size = end;
    if (record.type !== "footer") last = end;
  }
  return {
    tally,
    folder: dirname(file),
    gate: tally.footer?.gate ?? { ...header.config, baseline: undefined },
    end: last,
    size,
  };
}
