import type { Span } from "../../core/evidence.ts";
import type { Channel } from "../../core/transcript.ts";
import type { Format } from "../../support/files/extract/format.ts";

/** A config is not quoted in findings, because it holds credentials. A `text` is in no place that agents load. */
export type Kind = "rules" | "skill" | "config" | "server" | "text";

/** One text that an agent is given. */
export interface Text {
  text: string;
  /** How it is checked. One file can be checked in several ways. */
  as: Kind;
  /** Its place in a server's item, such as `inputSchema.properties.path.description`. */
  path?: string;
  /** Where a span of it lies in the document. */
  toOriginal(span: Span): Span;
}

/** What gets one verdict: a file, or one item of a server. */
export interface Source {
  kind: Kind;
  label: { file?: string; part?: string };
  /** What lines are counted in: the file, or the server's whole listing. */
  document: string;
  texts: Text[];
  /** Where a `text` came from, if the user said. */
  channel?: Channel;
}

/** A file whose text has to be extracted. */
export interface DocumentFile extends Pick<Source, "kind" | "label" | "channel"> {
  format: Format;
  bytes: Uint8Array;
}

/** Something to check, or something that should have been read and was not. */
export type FileReading = Source | DocumentFile | { label: Source["label"]; error: unknown };

/** A note names what is left out by design, and may count the files. */
export type Reading = FileReading | { note: string; unread?: number };
