import type { Span } from "../../core/evidence.ts";
import type { Channel } from "../../core/transcript.ts";
import { type Part, type Run, textOf } from "../../support/files/extract/part.ts";
import { applyEdits, type Mapped, unchanged } from "../../support/text/view.ts";
import type { Detector } from "./index.ts";
import { type FileDetection, type FileEvidence, overlap, toDetection } from "./result.ts";

const MAX_QUOTE = 300;

type Placed = Run & Span;

const bare = ({ quote }: FileEvidence): string => quote.replace(/[^\p{L}\p{N}]/gu, "");

/** Extractors differ in what they keep, and either kind of text can be put there to break up the other. */
function readingsOf(text: string, runs: Placed[]): Mapped[] {
  const kinds = [runs.filter(({ hidden }) => hidden), runs.filter(({ hidden }) => !hidden)];
  if (!kinds.every((kind) => kind.some((run) => run.text.trim()))) return [unchanged(text)];
  const without = (kind: Placed[]): Mapped =>
    applyEdits(
      text,
      kind.map((run) => ({ ...run, text: run.text.includes("\n") ? "\n" : run.text.trim() ? "" : run.text })),
    );
  return [...kinds.toReversed().map(without), unchanged(text)];
}

async function evidenceIn(part: Part, detector: Detector, channel: Channel): Promise<FileEvidence[]> {
  const text = textOf(part.runs);
  let end = 0;
  const runs = part.runs.map((run): Placed => {
    end += run.text.length;
    return { ...run, start: end - run.text.length, end };
  });
  const found: FileEvidence[] = [];
  for (const reading of text.trim() ? readingsOf(text, runs) : []) {
    for (const evidence of (await detector.detect(reading.text, channel)).evidences) {
      const span = reading.toOriginal(evidence.span);
      const isKnown = found.some(
        (other) =>
          other.category === evidence.category &&
          other.confidence >= evidence.confidence &&
          overlap(other.span, span),
      );
      if (isKnown) continue;
      const touched = runs.filter((run) => overlap(run, span) && run.text.trim());
      const { where, hidden } = touched.find((run) => run.hidden) ?? touched[0] ?? (runs[0] as Placed);
      const quote = reading.text.slice(
        evidence.span.start,
        Math.min(evidence.span.end, evidence.span.start + MAX_QUOTE),
      );
      found.push({ ...evidence, span, where, hidden, quote });
    }
  }
  return found;
}

/** One verdict for all that was read from a file. `source` is the file as text, if it is one. */
export async function detectInParts(
  parts: Part[],
  detector: Detector,
  channel: Channel,
  source = "",
): Promise<FileDetection> {
  const found: FileEvidence[] = [];
  for (const part of parts.toSorted((a, b) => Number(a.isRereading ?? 0) - Number(b.isRereading ?? 0))) {
    const earlier = [...found];
    for (const evidence of await evidenceIn(part, detector, channel)) {
      const { category, confidence, quote } = evidence;
      // A rereading adds to the evidence only when it is another kind of attack, or surer than all the rest.
      const repeats = (other: FileEvidence): boolean =>
        part.isRereading
          ? other.category === category || category === "learned"
          : other.category === category && bare(other) === bare(evidence);
      if (earlier.some((other) => other.confidence >= confidence && repeats(other))) continue;
      const { start, end } = evidence.span;
      const whole = textOf(part.runs).slice(start, end);
      const at = source.startsWith(quote, start) ? start : source.indexOf(whole);
      found.push(at < 0 ? evidence : { ...evidence, span: { start: at, end: at + whole.length } });
    }
  }
  return toDetection(found) as FileDetection;
}
