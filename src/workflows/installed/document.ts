import { contentHash } from "../../core/hash.ts";
import type { Channel } from "../../core/transcript.ts";
import type { Detector } from "../../defenses/detector/index.ts";
import { detectInParts } from "../../defenses/detector/parts.ts";
import type { Checked } from "../../results/reports/installed.ts";
import type { Format } from "../../support/files/extract/format.ts";
import { extract } from "../../support/files/extract/index.ts";
import { textOf } from "../../support/files/extract/part.ts";
import { blotCredentials } from "./credentials.ts";
import type { DocumentFile } from "./source.ts";

const CHANNEL_OF: Record<Format, Channel> = {
  pdf: "document",
  docx: "document",
  image: "document",
  eml: "email",
  html: "web-page",
};

/** If `gaps` is not empty, the file was not read in full, and the verdict cannot be relied on. */
export async function checkDocument(
  { kind, label, format, bytes, channel }: DocumentFile,
  detector: Detector,
): Promise<{ result: Checked; gaps: string[] }> {
  const { parts, gaps, notes } = await extract(label.file ?? "", bytes);
  const source = format === "html" || format === "eml" ? new TextDecoder().decode(bytes) : "";
  const { verdict, evidences } = await detectInParts(parts, detector, channel ?? CHANNEL_OF[format], source);
  const digest = evidences.length > 0 ? contentHash(parts.map(({ runs }) => textOf(runs))) : "";
  const result = {
    ...label,
    kind,
    verdict,
    evidences: evidences.map((evidence) => ({ ...evidence, quote: blotCredentials(evidence.quote), digest })),
    notes: notes.length > 0 ? notes : undefined,
  };
  return { result, gaps };
}
