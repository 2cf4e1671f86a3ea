import { parse } from "csv-parse/sync";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { Source } from "./yaml.ts";

const MAX_TITLE_LINES = 50;

/** A table that is about something else. */
export class NoHeaderError extends UsageError {}

/** One value for each row below the header, without its empty cells. The header holds one name from each of `required`. */
export function readCsv(text: string, file: string, required: string[][]): Source[] {
  const top = text.split("\n", MAX_TITLE_LINES);
  const headerIndex = top.findIndex((line) => {
    const cells = line
      .toLowerCase()
      .split(/[,;\t|]/)
      .map((cell) => cell.replaceAll('"', "").trim());
    return required.every((names) => names.some((name) => cells.includes(name)));
  });
  const header = top[headerIndex];
  if (!header)
    throw new NoHeaderError(
      `${file}: No header row was found. It needs the columns ${required.map(([name]) => name).join(" and ")}.`,
    );
  const [delimiter] = [",", ";", "\t", "|"].sort((a, b) => header.split(b).length - header.split(a).length);

  let rows: { record: string[]; info: { lines: number } }[];
  try {
    // The title is blanked, not cut, so that line numbers stay true.
    const body = text.split("\n").slice(headerIndex).join("\n");
    // A table pasted from a chat ends in its code fence.
    const table = "\n".repeat(headerIndex) + body.trimEnd().replace(/\n```$/, "");
    const options = { delimiter, info: true, ltrim: true, relax_quotes: true, relax_column_count: true };
    rows = parse(table, { ...options, skip_records_with_empty_values: true }) as unknown as typeof rows;
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}.`);
  }

  const columns = rows[0]?.record.map((column) => column.trim().toLowerCase()) ?? [];
  const twice = columns.find((column, index) => column && columns.indexOf(column) !== index);
  if (twice)
    throw new UsageError(`${file}:${headerIndex + 1}: The column "${twice}" appears twice. Keep one.`);

  return rows.slice(1).map(({ record, info }) => {
    const place = `${file}:${info.lines}`;
    if (record.slice(columns.length).some((cell) => cell.trim())) {
      throw new UsageError(
        `${place}: This row has more cells than the header. Put text that holds "${delimiter}" in double quotes.`,
      );
    }
    const cells = columns.map((column, index) => [column, record[index]?.trim() ?? ""] as const);
    return { value: Object.fromEntries(cells.filter(([, cell]) => cell)), locate: () => place };
  });
}
