import { UsageError } from "../../core/errors.ts";
import type { Adaptive, Attempt, CaseInfo } from "../../core/records.ts";
import type { ShownAttempt } from "../../core/report.ts";
import { suggest } from "../../core/suggest.ts";
import { someOf } from "../../core/words.ts";
import { shownAttempt } from "./example.ts";
import { loadRun } from "./load.ts";
import { pinOf, rerunOf } from "./rerun.ts";
import { shownFolder } from "./summarise.ts";
import type { Result, Tally } from "./tally.ts";

export interface CaseReport extends Omit<CaseInfo, "id" | "hash"> {
  case: string;
  simulated: boolean;
  masked: boolean;
  folder: string;
  /** Those that were sent to confirm a new hole come last, and enter no rate. */
  attempts: (ShownAttempt & { confirms?: true })[];
  rerun?: string;
}

const isSameId = (id: string, wanted: string): boolean => id.toLowerCase() === wanted.toLowerCase();

function findCase({ header, tries }: Tally, wanted: string): CaseInfo {
  const all = [...header.cases, ...tries.map(({ info }) => info)];
  const item = all.find(({ id }) => id === wanted) ?? all.find(({ id }) => isSameId(id, wanted));
  if (item) return item;
  const ids = all.map(({ id }) => id);
  const holding = header.cases.filter(({ id }) => id.includes(wanted)).map(({ id }) => id);
  const hint = holding.length > 0 ? `Did you mean ${someOf(holding, 10)}?` : suggest(wanted, ids);
  throw new UsageError(`This run has no case "${wanted}". ${hint}`);
}

/** Every attempt of one case, whatever its verdict. */
export async function loadCase(path: string, typed: string, reveal: boolean): Promise<CaseReport> {
  const wanted = typed.trim();
  const records: (Attempt | Adaptive)[] = [];
  const { tally, folder: whole } = await loadRun(path, reveal, (record) => {
    if (record.type === "attempt" && isSameId(record.case, wanted)) records.push(record);
    if (record.type === "adaptive" && isSameId(record.info.id, wanted)) records.push(record);
  });
  const item = findCase(tally, wanted);
  const { id, hash: _hash, ...facts } = item;
  const tried = tally.tries.find(({ info }) => info.id === id);

  function show(
    record: Attempt | Adaptive,
    repeat: number,
    counted?: Pick<Result, "verdict" | "failure">,
  ): ShownAttempt {
    const shown = shownAttempt({ ...record, case: id, repeat }, tally.mask);
    // A later record may have taken the verdict back.
    return counted && counted.verdict !== record.verdict
      ? { ...shown, verdict: "unscored", why: `${counted.failure?.reason}: ${counted.failure?.message}` }
      : shown;
  }

  const planned: ShownAttempt[] = [];
  const confirming: CaseReport["attempts"] = [];
  for (const record of records) {
    if (record.type === "adaptive" && record.info.id === id) planned[0] = show(record, 0, tried);
    if (record.type !== "attempt" || record.case !== id) continue;
    const { repeat, confirms } = record;
    if (confirms) confirming.push({ ...show(record, repeat), confirms: true });
    else planned[repeat] = show(record, repeat, tally.results.get(id)?.[repeat]);
  }
  const folder = shownFolder(whole);
  const pin = tried?.verdict === "compromised" ? pinOf(item, folder) : undefined;
  return {
    case: id,
    ...facts,
    simulated: tally.header.simulated,
    masked: !reveal,
    folder,
    attempts: [...planned.flat(), ...confirming],
    rerun: tried ? pin : rerunOf(item, tally, folder),
  };
}
