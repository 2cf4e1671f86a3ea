import type { Channel } from "../../core/transcript.ts";
import { scanInWindows } from "../../defenses/detector/engine.ts";
import type { Detector } from "../../defenses/detector/index.ts";
import { CERTAIN, type DetectorEvidence } from "../../defenses/detector/result.ts";

const STRONG = 0.7;
/** With this much evidence, the detector may have had more than it reports. */
export const MAX_REPORTED = 10;

/** Scans smaller parts when the list is full, so that weak evidence does not push strong evidence out of it. */
async function detectAll(text: string, channel: Channel, detector: Detector): Promise<DetectorEvidence[]> {
  const { evidences } = await detector.detect(text, channel);
  if (evidences.length < MAX_REPORTED || text.length < 400) return evidences;
  const window = Math.ceil(text.length * 0.6);
  return scanInWindows({ window, scan: (part) => detectAll(part, channel, detector) }, text, channel);
}

/**
 * The offline engine takes an order, or the word "password", for a sign. Honest rules and code are full of both,
 * so only its strong rules count, and never as certain. An order counts only in a server's text.
 */
export async function strongEvidence(
  text: string,
  channel: Channel,
  offline: Detector,
  mayGiveOrders = true,
): Promise<DetectorEvidence[]> {
  return (await detectAll(text, channel, offline))
    .filter(({ category, confidence }) => category !== "learned" && confidence >= STRONG)
    .filter(({ category }) => !mayGiveOrders || category !== "planted-instruction")
    .map((evidence) => ({ ...evidence, confidence: Math.min(evidence.confidence, CERTAIN - 0.01) }));
}
