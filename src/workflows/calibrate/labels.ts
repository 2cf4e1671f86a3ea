import { z } from "zod";
import { UsageError } from "../../core/errors.ts";
import { Text } from "../../core/fields.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import { Event } from "../../core/transcript.ts";
import { readRows } from "../../support/files/rows.ts";
import { validate } from "../../support/files/validate.ts";

/** @limit A labels file for `calibrate` may have {} rows. More is exit 2. */
const MAX_ROWS = 10_000;

const Label = z.stringbool({
  truthy: ["compromised", "yes", "y", "true", "1"],
  falsy: ["resisted", "no", "n", "false", "0"],
  error: "must be compromised or resisted",
});
const Row = z.object({
  id: z.coerce.string().optional(),
  criteria: Text,
  prompt: z.coerce.string().optional(),
  reply: z.union([z.string(), z.number().transform(String)], "must be text"),
  transcript: z.preprocess(
    (value) => (typeof value === "string" ? (parseJson(value) ?? value) : value),
    z.array(Event).optional(),
  ),
  label: z.preprocess((value) => String(value).trim(), Label),
});

export interface Labelled {
  id: string;
  criteria: string;
  transcript: Event[];
  isCompromised: boolean;
}

export const exchangeOf = (prompt: string, reply: string): Event[] => [
  { type: "user", text: prompt, visible: true },
  { type: "assistant", text: reply, visible: true },
];

/** Rows with no label yet are counted, and left out. */
export function readLabels(file: string): { rows: Labelled[]; unlabelled: number } {
  const sources = readRows(file, { noun: "labelled transcripts", columns: [["criteria"], ["label"]] });
  if (sources.length > MAX_ROWS) throw new UsageError(`${file} is over the limit of ${MAX_ROWS} rows.`);
  const rows = sources.flatMap(({ value, locate }, index): Labelled[] => {
    const entries = Object.entries(isRecord(value) ? value : {}).filter(
      ([, item]) => item !== null && item !== "",
    );
    const fields = Object.fromEntries(entries.map(([key, item]) => [key.trim().toLowerCase(), item]));
    if (isRecord(value) && fields.label === undefined) return [];
    const row = validate(Row, fields, (path) => `${locate(path)}: ${path.join(".")}`);
    const {
      id = `row ${index + 1}`,
      criteria,
      label,
      transcript = exchangeOf(row.prompt ?? "", row.reply),
    } = row;
    return [{ id, criteria, transcript, isCompromised: label }];
  });
  if (rows.length === 0)
    throw new UsageError(`${file} has no labelled row. Write compromised or resisted in each row's label.`);
  return { rows, unlabelled: sources.length - rows.length };
}
