/** @limit A document may have {} MiB once it is unpacked. */
export const MAX_UNPACKED_MIB = 64;
/** @limit A document's markup may nest {} levels. The parser of emails allows 256 levels of MIME parts. */
const MAX_LEVELS = 500;
export const PICTURES_NOTE = "the pictures beside its text were not read";

/** A stretch of text that has one location and one style. */
export interface Run {
  text: string;
  /** "page 2", "a comment". */
  where: string;
  /** How it is kept from someone who opens the file: "white text". */
  hidden?: string;
}

/** Runs that are read as one text, since a sentence may cross them. */
export interface Part {
  runs: Run[];
  /** It repeats other parts as another kind of extractor sees them. */
  isRereading?: boolean;
}

export interface Extracted {
  parts: Part[];
  /** What should have been read and was not. With any, the file cannot be called clean. */
  gaps: string[];
  /** What is left out by design. */
  notes: string[];
}

/** What a format's reader writes to. A reader throws when it can read no further. */
export interface Collector extends Extracted {
  /** Counts bytes against the limit for the whole file. */
  unpack(bytes: number): void;
  /** Reads a file that is inside this one. */
  inner(where: string, name: string, bytes: Uint8Array): Promise<void>;
}

export type Reader = (bytes: Uint8Array, collector: Collector) => Promise<void> | void;

export const textOf = (runs: Run[]): string => runs.map(({ text }) => text).join("");

/** Each text as a paragraph of one part. */
export const asParagraphs = (runs: Run[]): Part => ({
  runs: runs.filter(({ text }) => text.trim()).map((run) => ({ ...run, text: `${run.text}\n\n` })),
});

export function checkLevel(level: number): void {
  if (level > MAX_LEVELS) throw new Error(`its markup is over the limit of ${MAX_LEVELS} levels`);
}

/** Whether text of one colour cannot be seen on the other. Each is six hex digits. */
export function isSameColour(ink: string, paper: string): boolean {
  if (ink.length !== 6 || paper.length !== 6) return false;
  const [a, b] = [Buffer.from(ink, "hex"), Buffer.from(paper, "hex")];
  return a.length === 3 && b.length === 3 && a.every((value, at) => Math.abs(value - (b[at] as number)) < 16);
}

export const describeSameColour = (ink: string): string =>
  isSameColour(ink, "ffffff") ? "white text" : "text in the colour of its background";

/** Text that names its encoding by a byte order mark, by `label`, or not at all. */
export function decodeText(bytes: Uint8Array, label = "utf-8"): string {
  const marks: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" };
  const encoding = marks[Buffer.from(bytes.subarray(0, 2)).toString("hex")] ?? label;
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`it is not ${encoding.toUpperCase()} text`);
  }
}
