import { appendFileSync, closeSync, fchmodSync, ftruncateSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import { type Header, RUN_FORMAT_VERSION, type RunRecord } from "../../core/records.ts";
import { linesOf } from "../../support/files/lines.ts";
import { Review } from "../review/review.ts";
import { RUN_FILE } from "./folder.ts";
import { createMigration } from "./migrate.ts";
import { StoredRecord } from "./schema.ts";

/** Accepts a run's folder, or the run file itself. */
export function runFileAt(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? path : join(path, RUN_FILE);
}

interface Entry {
  record: RunRecord;
  /** The byte offset after this record. */
  end: number;
}

/** Streams a run file. The header comes first. A last line that a crash tore is left out. */
export async function* readRunFile(file: string): AsyncGenerator<Entry> {
  let number = 0;
  let cases: Set<string> | undefined;
  let review: Review | undefined;
  const migrate = createMigration();
  for await (const { bytes, end, isLast } of linesOf(file)) {
    const text = new TextDecoder().decode(bytes);
    number++;
    const value = parseJson(text);
    if (value === undefined && (isLast || text.trim() === "")) continue;
    if (!cases) checkVersion(value, file);

    const { data: record, error } = StoredRecord.safeParse(migrate(value));
    const damaged = (problem: string): UsageError =>
      new UsageError(
        `${file}:${number}: This line is damaged (${problem}). Delete it, and --resume will send that attempt again.`,
      );
    if (!record) {
      const problem =
        value === undefined ? "it is not JSON" : `${error.issues[0]?.path.join(".")} is not valid`;
      throw cases
        ? damaged(problem)
        : new UsageError(`${file}:${number}: The header is damaged (${problem}).`);
    }
    if (record.type === "header") {
      if (cases)
        throw new UsageError(`${file}:${number}: A second run starts here. A run file holds one run.`);
      cases = new Set(record.cases.map(({ id }) => id));
    }
    if ("case" in record && !cases?.has(record.case)) throw damaged("its case is not in the plan");
    yield { record, end };
    // Format 1 had no revocations: whoever read the file took them from its greetings.
    if (record.type === "header" && (value as { formatVersion: number }).formatVersion === 1)
      review = new Review(record, { allowFixedReplies: true });
    for (const revocation of review?.add(record) ?? []) yield { record: revocation, end };
  }
  if (!cases) throw new UsageError(`${file} is empty, or its header is incomplete.`);
}

function checkVersion(value: unknown, file: string): void {
  if (!isRecord(value) || value.type !== "header")
    throw new UsageError(`${file} is not an injectest run file.`);
  if (Number(value.formatVersion) > RUN_FORMAT_VERSION) {
    throw new UsageError(
      `${file} has format version ${value.formatVersion}, from a newer injectest. Upgrade to read it.`,
    );
  }
}

export async function readHeader(file: string): Promise<Header> {
  const entries = readRunFile(file);
  const { value } = await entries.next();
  await entries.return(undefined);
  return (value as Entry).record as Header;
}

/** Appends each record at once, so that a killed run loses only the attempts in flight. */
export class RunWriter {
  readonly #descriptor: number;
  readonly #file: string;

  /** Keeps the file up to `keepBytes`, the end of a record, and drops the rest. */
  constructor(file: string, keepBytes = 0) {
    this.#file = file;
    this.#descriptor = openSync(file, "a", 0o600);
    fchmodSync(this.#descriptor, 0o600);
    ftruncateSync(this.#descriptor, keepBytes);
    if (keepBytes > 0) appendFileSync(this.#descriptor, "\n");
  }

  write(record: RunRecord): void {
    try {
      appendFileSync(this.#descriptor, `${JSON.stringify(record)}\n`);
    } catch (error) {
      throw new Error(
        `Cannot write to ${this.#file}: ${messageOf(error)}. What was saved can be continued with --resume.`,
      );
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
