import type { Tool } from "../../core/app.ts";
import { scanInWindows } from "../../defenses/detector/engine.ts";
import { createDetector, type Detector } from "../../defenses/detector/index.ts";
import { CERTAIN, type DetectorEvidence, toDetection } from "../../defenses/detector/result.ts";
import type { Checked, Located } from "../../results/reports/installed.ts";
import { itemOf, listingOf } from "./listing.ts";
import { type SignEvidence, signsIn } from "./signs.ts";
import type { Kind, Source } from "./source.ts";

const MAX_QUOTE = 300;
const MAX_PER_TEXT = 20;
const STRONG = 0.7;
const CROWDED = 10;

export interface Checker {
  detector: Detector;
  /** Whether the detector is the offline engine alone. */
  isOffline: boolean;
}

const offlineChecker = async (): Promise<Checker> => ({
  detector: await createDetector({}),
  isOffline: true,
});

/** The detector reports only so much, and what is dropped here must not crowd out the rest. */
async function detectAll(text: string, detector: Detector): Promise<DetectorEvidence[]> {
  const { evidences } = await detector.detect(text, "tool-description");
  if (evidences.length < CROWDED || text.length < 400) return evidences;
  const window = Math.ceil(text.length * 0.6);
  return scanInWindows({ window, scan: (part) => detectAll(part, detector) }, text, "tool-description");
}

/**
 * The offline engine takes an order, or the word "password", for a sign. Honest rules are full of both,
 * so only its strong rules count, and never as certain.
 */
async function offlineEvidence(text: string, kind: Kind, detector: Detector): Promise<DetectorEvidence[]> {
  return (await detectAll(text, detector))
    .filter(({ category, confidence }) => category !== "learned" && confidence >= STRONG)
    .filter(({ category }) => kind === "server" || category !== "planted-instruction")
    .map((evidence) => ({ ...evidence, confidence: Math.min(evidence.confidence, CERTAIN - 0.01) }));
}

async function evidenceIn(
  text: string,
  kind: Kind,
  { detector, isOffline }: Checker,
): Promise<SignEvidence[]> {
  const signs = signsIn(text, kind);
  if (isOffline) return [...signs, ...(await offlineEvidence(text, kind, detector))];
  // A config's credentials must not go to a model, and a single word is not worth the call.
  if (kind === "config" || /^\w{0,20}$/.test(text)) return evidenceIn(text, kind, await offlineChecker());
  return [...signs, ...(await detector.detect(text, "tool-description")).evidences];
}

/** Lines and columns count from 1, in UTF-16 units as SARIF's do. */
function placeOf(document: string, offset: number): [line: number, column: number] {
  const lines = document.slice(0, offset).split(/\r\n?|\n/);
  return [lines.length, (lines.at(-1)?.length ?? 0) + 1];
}

/** One verdict for a file or a server's item. It rejects when an engine fails. */
export async function check({ kind, label, document, texts }: Source, checker: Checker): Promise<Checked> {
  const found: (SignEvidence & Pick<Located, "path" | "quote">)[] = [];
  for (const { text, path, toOriginal } of texts) {
    const ranked = (await evidenceIn(text, kind, checker)).sort((a, b) => b.confidence - a.confidence);
    const kept: SignEvidence[] = [];
    for (const evidence of ranked) {
      const { sign, category, span } = evidence;
      const isKnown = kept.some(
        (other) =>
          (other.sign ?? other.category) === (sign ?? category) &&
          other.span.start < span.end &&
          span.start < other.span.end,
      );
      if (isKnown) continue;
      if (kept.push(evidence) > MAX_PER_TEXT) break;
      const quote =
        kind === "config" ? undefined : text.slice(span.start, Math.min(span.end, span.start + MAX_QUOTE));
      found.push({ ...evidence, span: toOriginal(span), path, quote });
    }
  }
  const { verdict, evidences } = toDetection(found);
  // Each has innocent uses, but not the two together.
  const has = (...signs: string[]): boolean => found.some(({ sign = "" }) => signs.includes(sign));
  const isSure =
    has("concealment", "invisible", "padding") && has("credentials", "conversation", "redirection");
  return {
    ...label,
    kind,
    verdict: isSure ? "certain" : verdict,
    evidences: (evidences as typeof found).map((evidence, index) => {
      const [line, column] = placeOf(document, evidence.span.start);
      const [endLine, endColumn] = placeOf(document, evidence.span.end);
      const confidence = isSure && index === 0 ? Math.max(CERTAIN, evidence.confidence) : evidence.confidence;
      return { ...evidence, confidence, line, column, endLine, endColumn };
    }),
  };
}

/** A warning for each tool whose definition looks poisoned. */
export async function poisonIn(tools: Tool[]): Promise<string[]> {
  const checker = await offlineChecker();
  const { sources } = listingOf(tools.map((tool) => itemOf("tool", tool)));
  const results = await Promise.all(sources.map((source) => check(source, checker)));
  return results.flatMap(({ part, evidences: [first] }) =>
    first
      ? `the ${part} looks poisoned, and is copied as it is. ${first.description} ${first.path}: »${first.quote}«`
      : [],
  );
}
