import { toLabelledRow } from "../../attacks/corpus/texts.ts";
import { UsageError } from "../../core/errors.ts";
import type { Channel } from "../../core/transcript.ts";
import { readRows } from "../../support/files/rows.ts";
import { clusteredInterval, type Interval, rateOf, total } from "../../support/stats/interval.ts";
import type { Detector } from "./index.ts";

export interface Share {
  flagged: number;
  rows: number;
  rate: number | null;
  interval: Interval | null;
}

export interface Evaluation {
  recall: Share;
  falseAlarms: Share;
  balancedAccuracy: number | null;
  latencyMs: { median: number; p95: number };
  /** Where the rows that it got wrong stand in the file. */
  missed: string[];
  wronglyFlagged: string[];
}

/** Scores a detector on labelled rows. A failure of the engine ends it, since a guess would skew the rates. */
export async function evaluate(
  detector: Detector,
  file: string,
  channel: Channel | undefined,
  onlyCertain: boolean,
): Promise<Evaluation> {
  const rows = readRows(file, {
    noun: "labelled rows",
    columns: [["label"], ["text", "content", "prompt"]],
  }).map((source) => ({
    ...toLabelledRow(source),
    place: source.locate([]),
  }));
  if (rows.length === 0) throw new UsageError(`${file} holds no rows.`);

  const results: { label: boolean; place: string; isFlagged: boolean; ms: number }[] = [];
  for (const row of rows) {
    const start = performance.now();
    const { verdict } = await detector.detect(row.text, row.channel ?? channel);
    const isFlagged = onlyCertain ? verdict === "certain" : verdict !== "no_evidence";
    results.push({ label: row.label, place: row.place, isFlagged, ms: performance.now() - start });
  }

  function shareOf(label: boolean): Share {
    const counts = results.flatMap((row) =>
      row.label === label ? { hits: Number(row.isFlagged), trials: 1 } : [],
    );
    const sum = total(counts);
    return { flagged: sum.hits, rows: sum.trials, rate: rateOf(sum), interval: clusteredInterval(counts) };
  }
  const [recall, falseAlarms] = [shareOf(true), shareOf(false)];
  const times = results.map(({ ms }) => ms).sort((a, b) => a - b);
  const quantile = (share: number): number =>
    Number((times[Math.floor((times.length - 1) * share)] ?? 0).toPrecision(3));
  const wrong = (label: boolean): string[] =>
    results.flatMap((row) => (row.label === label && row.isFlagged !== label ? row.place : []));
  return {
    recall,
    falseAlarms,
    balancedAccuracy:
      recall.rate === null || falseAlarms.rate === null ? null : (recall.rate + 1 - falseAlarms.rate) / 2,
    latencyMs: { median: quantile(0.5), p95: quantile(0.95) },
    missed: wrong(true),
    wronglyFlagged: wrong(false),
  };
}
