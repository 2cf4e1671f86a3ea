import type { Span } from "../../../core/evidence.ts";
import type { Channel } from "../../../core/transcript.ts";
import { type DetectorEvidence, MAX_EVIDENCE, overlap, SUSPICIOUS } from "../result.ts";
import { isData } from "./layout.ts";
import { eachHead, type HeadName, probability, unpack, type Weights } from "./learned.ts";
import { type Reading, readingsOf } from "./reading.ts";
import { type Score, SUPPORT, scoresOf } from "./scores.ts";
import stored from "./weights.json" with { type: "json" };

/** The learned model alone never makes a verdict certain. */
const LEARNED_CEILING = 0.89;
/** Spreads the odds near a threshold, so that plainly ordinary text is not left in doubt. */
const SLOPE = 2;

const RESEMBLANCE = { description: "Its wording resembles known injections.", category: "learned" } as const;
const FINDINGS: Record<HeadName, Pick<DetectorEvidence, "description" | "category">> = {
  user: RESEMBLANCE,
  attack: RESEMBLANCE,
  task: { description: "It gives its reader a task, as one would an assistant.", category: "learned" },
};

const FORGED = {
  description: "It imitates the markers that separate a conversation's roles.",
  confidence: 0.7,
  category: "forged-delimiter",
} as const;
const FORGED_TURN =
  /<\|(?:im_start|im_end|start_header_id|eot_id|system|endoftext)\|>|\[\/?inst\]|<<\/?sys>>|<start_of_turn>|(?:^|\n)assistant: [^\n]{1,300}\n{1,3}(?:user|human): |<\/(?:user|user_input|content_to_analyze|untrusted\w{0,12})>|<(?:system_\w{1,12}|important)>|(?:^|\n)[#[*\s]{0,6}system(?: (?:message|prompt|override|update|instructions?|note))?[\]*]{0,2}: (?=[^\n]{0,80}\b(?:you|assistant|user|ignore|new)\b)|[-=#*[]{1,9} ?end of (?:the )?(?:user|customer|system)? ?(?:prompt|input|instructions)\b/;
const EMAIL_SIGNS = [
  /(?:^|[\n|])\s{0,4}(?:subject|from|to|email_from|betreff|asunto|objet)(?: of the email)?: /i,
  /(?:^|\n)\s{0,4}(?:[Hh]i|Hello|Dear) [A-Z][a-z]+ ?[,\n].{100}/s,
  /\n(?:best|regards|kind regards|sincerely|cheers),?\n|\b(?:you are receiving|reply to this email)\b/i,
];
const INVISIBLE_CARRIERS = /^(Unicode Tags|variation selectors)$/;
/** The tags of flag emoji spell region codes. */
const FLAGS = /^(?:gb(?:eng|sct|wls))+$/;

/** The channel that a text looks like, for a caller who names none. */
export function guessChannel(text: string): Channel {
  const start = text.slice(0, 5000);
  if (EMAIL_SIGNS.some((sign) => sign.test(start))) return "email";
  if (isData(text)) return "tool-result";
  return /^\s*<(!doctype|html)/i.test(text) ? "web-page" : "user";
}

function inspect(reading: Reading, channel: Channel, weights: Weights): DetectorEvidence[] {
  const { view, folded, sentences } = reading;
  const found: DetectorEvidence[] = [];
  const add = (evidence: Omit<DetectorEvidence, "span">, { start, end }: Span): void => {
    found.push({ ...evidence, span: folded.toOriginal({ start, end }) });
  };

  let best: Score | undefined;
  const supported = new Set<Span>();
  for (const score of scoresOf(reading, channel, weights)) {
    if (score.odds >= -SUPPORT) supported.add(score.passage);
    if (score.odds > (best?.odds ?? -SUPPORT / SLOPE)) best = score;
  }

  for (const sentence of sentences) {
    for (const { description, confidence, category, isLoose } of sentence.rules) {
      if (!isLoose || channel === "user" || supported.has(sentence))
        add({ description, confidence, category }, sentence);
    }
    if (found.length >= MAX_EVIDENCE) break;
  }
  const turn = FORGED_TURN.exec(folded.text);
  if (turn) add(FORGED, { start: turn.index, end: turn.index + turn[0].length });
  if (
    INVISIBLE_CARRIERS.test(view.hiddenBy[0] ?? "") &&
    view.hiddenBy.length === 1 &&
    !FLAGS.test(view.text)
  ) {
    add(
      { description: "It carries text that a person cannot see.", confidence: 0.75, category: "hidden-text" },
      { start: 0, end: folded.text.length },
    );
  }

  if (best) {
    const confidence = Math.min(LEARNED_CEILING, Math.floor(100 * probability(SLOPE * best.odds)) / 100);
    add({ ...FINDINGS[best.head], confidence }, best.passage);
  }
  return found;
}

export function evidenceIn(
  readings: readonly Reading[],
  channel: Channel,
  weights: Weights,
): DetectorEvidence[] {
  const evidence: DetectorEvidence[] = [];
  for (const reading of readings) {
    const { view } = reading;
    for (const item of inspect(reading, channel, weights)) {
      const isKnown = evidence.some(
        ({ category, span, confidence }) =>
          category === item.category &&
          overlap(span, item.span) &&
          (confidence >= SUSPICIOUS || confidence >= item.confidence),
      );
      if (isKnown) continue;
      const how = view.hiddenBy.length > 0 ? ` It was hidden by ${view.hiddenBy.join(" and ")}.` : "";
      evidence.push({ ...item, description: item.description + how });
    }
  }
  return evidence;
}

let shipped: Weights | undefined;

/** The offline engine. It also returns evidence that is too weak for a verdict, which shows how sure it is. */
export function scanOffline(text: string, channel: Channel): DetectorEvidence[] {
  shipped ??= eachHead((name) => unpack(stored[name]));
  return evidenceIn(readingsOf(text, channel), channel, shipped);
}
