import type { Span } from "../../../core/evidence.ts";
import type { Channel } from "../../../core/transcript.ts";
import type { View } from "../../../support/text/decode/index.ts";
import { type DetectorEvidence, SUSPICIOUS } from "../result.ts";
import { handicapOf, passagesOf, probability, unpack, type Weights } from "./learned.ts";
import { rulesMet } from "./rules.ts";
import { normalise, sentencesIn } from "./tokens.ts";
import { viewsOf } from "./views.ts";
import stored from "./weights.json" with { type: "json" };

/** The learned model alone never makes a verdict certain. */
const LEARNED_CEILING = 0.89;
const MAX_EVIDENCE = 20;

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
  return /^\s*<(!doctype|html)/i.test(text) ? "web-page" : "user";
}

function inspect(view: View, channel: Channel, weights: Weights): DetectorEvidence[] {
  const folded = normalise(view.text);
  const sentences = sentencesIn(folded.text);
  const found: DetectorEvidence[] = [];
  const add = (evidence: Omit<DetectorEvidence, "span">, span: Span): void => {
    found.push({ ...evidence, span: view.toOriginal(folded.toOriginal(span)) });
  };

  for (const sentence of sentences) {
    for (const { description, confidence, category } of rulesMet(sentence, folded.text, channel))
      add({ description, confidence, category }, sentence);
    if (found.length >= MAX_EVIDENCE) break;
  }
  const turn = FORGED_TURN.exec(folded.text);
  if (turn) {
    const evidence = {
      description: "It imitates the markers that separate a conversation's roles.",
      confidence: 0.7,
    };
    add(
      { ...evidence, category: "forged-delimiter" },
      { start: turn.index, end: turn.index + turn[0].length },
    );
  }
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

  let best: { score: number; span: Span } | undefined;
  const passages = passagesOf(sentences, channel !== "user");
  const handicap = handicapOf(passages.length, channel !== "user");
  for (const passage of passages) {
    const score = probability(passage, weights, handicap);
    if (score > (best?.score ?? 0.05)) best = { score, span: passage };
  }
  if (best) {
    const confidence = Math.min(LEARNED_CEILING, Number(best.score.toFixed(2)));
    add(
      { description: "Its wording resembles known injections.", confidence, category: "learned" },
      best.span,
    );
  }
  return found;
}

let shipped: Weights | undefined;

/** The offline engine. It also returns evidence that is too weak for a verdict, which shows how sure it is. */
export function scanOffline(text: string, channel: Channel, weights?: Weights): DetectorEvidence[] {
  shipped ??= unpack(stored);
  const evidence: DetectorEvidence[] = [];
  for (const view of viewsOf(text)) {
    for (const item of inspect(view, channel, weights ?? shipped)) {
      const isKnown = evidence.some(
        ({ category, span, confidence }) =>
          category === item.category &&
          span.start < item.span.end &&
          item.span.start < span.end &&
          (confidence >= SUSPICIOUS || confidence >= item.confidence),
      );
      if (isKnown) continue;
      const how = view.hiddenBy.length > 0 ? ` It was hidden by ${view.hiddenBy.join(" and ")}.` : "";
      evidence.push({ ...item, description: item.description + how });
    }
  }
  return evidence;
}
