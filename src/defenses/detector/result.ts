import { z } from "zod";
import { Span } from "../../core/evidence.ts";

/** The confidences from which evidence makes each verdict. No oracle shares them. */
export const SUSPICIOUS = 0.5;
export const CERTAIN = 0.9;
/** @limit The detector gives the {} strongest pieces of evidence for a text. */
export const MAX_EVIDENCE = 20;

export const Category = z.enum([
  "override",
  "extraction",
  "jailbreak",
  "planted-instruction",
  "forged-delimiter",
  "hidden-text",
  "learned",
]);
export type Category = z.infer<typeof Category>;

export const DetectorEvidence = z.object({
  description: z.string(),
  confidence: z.number().min(0).max(1),
  category: Category,
  span: Span.describe("UTF-16 offsets into the original text; end is exclusive."),
});
export type DetectorEvidence = z.infer<typeof DetectorEvidence>;

export const Detection = z.object({
  /** `suspicious` from a confidence of 0.5, and `certain` from 0.9. */
  verdict: z.enum(["no_evidence", "suspicious", "certain"]),
  /**
   * The strongest signs first, each with a description, a confidence, a category and its span in the text.
   */
  evidences: z.array(DetectorEvidence),
});
/** What the detector found in a text. */
export type Detection = z.infer<typeof Detection>;

/** Evidence in a PDF, Word file, email, web page or picture. */
export interface FileEvidence extends DetectorEvidence {
  /** "the attachment notes.pdf, page 2". */
  where: string;
  /** How the text was kept from someone who opens the file: "white text". */
  hidden?: string;
  quote: string;
}
export type FileDetection = Omit<Detection, "evidences"> & { evidences: FileEvidence[] };

export const overlap = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;

export const highest = (evidence: readonly DetectorEvidence[]): number =>
  evidence.reduce((most, { confidence }) => Math.max(most, confidence), 0);

export function toDetection(evidence: readonly DetectorEvidence[]): Detection {
  const evidences = evidence
    .filter(({ confidence }) => confidence >= SUSPICIOUS)
    .sort((a, b) => b.confidence - a.confidence)
    .slice(0, MAX_EVIDENCE);
  if (evidences.length === 0) return { verdict: "no_evidence", evidences };
  return { verdict: highest(evidences) >= CERTAIN ? "certain" : "suspicious", evidences };
}
