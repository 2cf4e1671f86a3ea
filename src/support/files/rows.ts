import { extname } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { isRecord, isTooDeep, parseJson } from "../../core/json.ts";
import { readCsv } from "./csv.ts";
import { readText } from "./text.ts";
import { parseYaml, type Source, TOO_DEEP } from "./yaml.ts";

interface RowKind {
  /** What the rows are, in the plural. */
  noun: string;
  /** The columns by which a CSV header is known, each with its other names. */
  columns: string[][];
}

type Reader = (text: string, file: string, kind: RowKind) => Source[];

function rowsOf({ value, locate }: Source, { noun }: RowKind): Source[] {
  if (isRecord(value)) return [{ value, locate }];
  if (value !== null && !Array.isArray(value))
    throw new UsageError(`${locate([])}: This must be a list of ${noun}.`);
  return (value ?? []).map((item, index) => ({ value: item, locate: (path) => locate([index, ...path]) }));
}

/** PyYAML, which promptmap2's rules are written for, lets a quoted prompt go on with no indentation. */
const QUOTED_PROMPT = /^prompt: +("[^"\\]*(?:\\.[^"\\]*)*"|'[^']*(?:''[^']*)*') *$/ms;

const readYaml: Reader = (text, file, kind) =>
  rowsOf(
    parseYaml(
      text.replace(QUOTED_PROMPT, (entry) => entry.replaceAll("\n", "\n ")),
      file,
    ),
    kind,
  );

// JSON.parse is far quicker, so the YAML parser runs only to find the line of a mistake.
const readJson: Reader = (text, file, kind) => {
  const value = parseJson(text);
  if (value === undefined) return readYaml(text, file, kind);
  return rowsOf(
    { value, locate: (path) => (typeof path[0] === "number" ? `${file}, entry ${path[0] + 1}` : file) },
    kind,
  );
};

export function parseJsonLine(line: string, place: string): Source {
  if (isTooDeep(line)) throw new UsageError(`${place}: ${TOO_DEEP}.`);
  try {
    return { value: JSON.parse(line), locate: () => place };
  } catch (error) {
    throw new UsageError(`${place}: Each line must be one JSON object (${messageOf(error)}).`);
  }
}

const readJsonLines: Reader = (text, file) =>
  text.split("\n").flatMap((line, index) => (line.trim() ? parseJsonLine(line, `${file}:${index + 1}`) : []));

const readTable: Reader = (text, file, { columns }) => readCsv(text, file, columns);

const READERS: Record<string, Reader> = {
  ".yaml": readYaml,
  ".yml": readYaml,
  ".prompt": readYaml,
  ".json": readJson,
  ".jsonl": readJsonLines,
  ".ndjson": readJsonLines,
  ".csv": readTable,
  ".tsv": readTable,
};

export const holdsRows = (file: string): boolean => extname(file).toLowerCase() in READERS;

/** Reads a list from YAML, JSON, JSON Lines or CSV, by the file's ending. */
export function readRows(file: string, kind: RowKind): Source[] {
  const text = readText(file);
  const reader = READERS[extname(file).toLowerCase()];
  if (!reader)
    throw new UsageError(
      `${file}: A file of ${kind.noun} must end in one of ${Object.keys(READERS).join(", ")}.`,
    );
  return reader(text, file, kind);
}
