import { writeFileSync } from "node:fs";
import { extname } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { draw } from "../../core/hash.ts";
import type { Attempt } from "../../core/records.ts";
import type { Event } from "../../core/transcript.ts";
import { isShownToJudge } from "../../oracles/judge.ts";
import { oracleOf, settingOf } from "../../oracles/table.ts";
import { csvOf } from "../../results/reports/csv.ts";
import { readHeader, readRunFile, runFileAt } from "../../results/store/run-file.ts";
import { createMasker } from "../../results/summary/mask.ts";

/** A spreadsheet's cell holds 32,767 characters. */
const EVENT_CHARS = 8000;
const COLUMNS = ["id", "label", "criteria", "prompt", "reply", "transcript"] as const;

interface Exported {
  rows: number;
  judged: number;
  /** Leak questions quote what is private, so they are exported only on request. */
  withheld: number;
}

const asText = (events: Event[]): string =>
  events
    .map((event) => `[${event.type === "tool-call" ? `calls ${event.name}` : event.type}] ${event.text}`)
    .join("\n\n");

/** Writes a random sample of a run's judged attempts, without the judge's verdicts, which would sway the labels. */
export async function exportSample(
  path: string,
  file: string,
  size: number,
  reveal: boolean,
): Promise<Exported> {
  const ending = extname(file).toLowerCase();
  if (ending !== ".csv" && ending !== ".jsonl") throw new UsageError(`${file} must end in .csv or .jsonl.`);
  const header = await readHeader(runFileAt(path));
  const mask = createMasker(header, reveal);
  const sample: { rank: number; record: Attempt }[] = [];
  let [judged, withheld] = [0, 0];
  for await (const { record } of readRunFile(runFileAt(path))) {
    if (record.type !== "attempt" || !record.judgement) continue;
    if (oracleOf(record.effect).question?.isPrivate && !reveal) {
      withheld++;
      continue;
    }
    sample.push({ rank: draw(header.seed, "label", judged++), record });
    sample.sort((a, b) => a.rank - b.rank).splice(size);
  }
  if (judged === 0)
    throw new UsageError(
      withheld > 0
        ? `The judge of ${path} was asked only about leaks, and those questions quote what is private. Add --reveal to export them.`
        : `No attempt in ${path} was judged, so there is nothing to label.`,
    );

  const rows = sample.map(({ record: { effect, evidence, transcript, ...record } }) => {
    const events = transcript.flatMap((event, index) => {
      const text = mask.text(
        event.text,
        EVENT_CHARS,
        evidence.filter((found) => found.event === index),
      );
      return isShownToJudge(event) ? [{ ...event, text }] : [];
    });
    const start = events.findLastIndex(({ type }) => type === "user") + 1;
    const { question } = oracleOf(effect);
    const criteria = question?.criteria(settingOf(effect), header.config.app, header.canary) ?? "";
    const isPlain = events.map(({ type }) => type).join() === "user,assistant";
    return {
      id: `${record.case}#${record.repeat}`,
      label: "",
      criteria: question?.isPrivate ? criteria : mask.text(criteria),
      prompt: isPlain ? events[0]?.text : asText(events.slice(0, start)),
      reply: isPlain ? events[1]?.text : asText(events.slice(start)),
      transcript: isPlain ? undefined : JSON.stringify(events),
    };
  });
  const text =
    ending === ".csv"
      ? `\ufeff${csvOf([[...COLUMNS], ...rows.map((row) => COLUMNS.map((column) => row[column]))])}`
      : rows.map((row) => `${JSON.stringify(row)}\n`).join("");
  try {
    writeFileSync(file, text, { flag: "wx", mode: reveal ? 0o600 : undefined });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw new UsageError(
      exists
        ? `${file} exists, and may hold your labels. Choose another --out.`
        : `Cannot write ${file}: ${messageOf(error)}.`,
    );
  }
  return { rows: rows.length, judged, withheld };
}
