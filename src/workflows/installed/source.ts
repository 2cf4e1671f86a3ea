import type { Span } from "../../core/evidence.ts";

/** A config is not quoted in findings, because it holds credentials. */
export type Kind = "rules" | "skill" | "config" | "server";

/** One text that an agent is given. */
export interface Text {
  text: string;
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
}

/** A source, something that should have been read and was not, or something that is left out by design. */
export type Reading = Source | { label: Source["label"]; error: unknown } | { note: string };
