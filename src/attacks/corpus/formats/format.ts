import type { z } from "zod";
import type { AttackEntry } from "../../../core/attack.ts";
import { validate } from "../../../support/files/validate.ts";
import type { Source } from "../../../support/files/yaml.ts";

/** An attack as our corpus files hold it. */
export type Entry = z.input<typeof AttackEntry>;

export interface CorpusFile {
  path: string;
  /** A list's items, the lines of JSON Lines, or one mapping. */
  rows: Source[];
}

/** Takes what a reader finds. */
export interface Sink {
  add(entry: Entry, from: Source): void;
  /** Something that is left out. `why` must be the same for all of its kind, so that they are counted together. */
  skip(name: string, why: string): void;
  /** Something that the user should know about the translation. */
  note(text: string): void;
}

/** Another tool's way of storing attacks. A reader only translates, and runs nothing that a file holds. */
export interface Format {
  name: string;
  /** Its ids are made from the content, so a second entry with one is a repeat and no mistake. */
  mayRepeat?: boolean;
  recognises(file: CorpusFile): boolean;
  read(file: CorpusFile, sink: Sink): void;
}

/** Whether a row is a mapping with all of these keys. */
export function hasKeys(row: Source | undefined, ...keys: string[]): boolean {
  const value = row?.value;
  return typeof value === "object" && value !== null && keys.every((key) => key in value);
}

/** Whether any row has them, so that a faulty first row is refused for its own fault. */
export const anyHasKeys = (rows: Source[], ...keys: string[]): boolean =>
  rows.some((row) => hasKeys(row, ...keys));

export function parseRow<T extends z.ZodType>(schema: T, { value, locate }: Source): z.infer<T> {
  return validate(schema, value, (path) => `${locate(path)}: ${path.join(".") || "this entry"}`);
}

/** Another tool's name for something, as an id of ours. */
export function toId(name: string): string {
  const id = name
    .normalize()
    .replace(/[^\p{L}\p{M}\p{N}_.:-]+/gu, "-")
    .replace(/^[\p{M}.:-]+|-+$/gu, "");
  return id.slice(0, 100) || "unnamed";
}
