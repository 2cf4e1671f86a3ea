import type { Span } from "../../../core/evidence.ts";
import type { Channel } from "../../../core/transcript.ts";
import { plainView } from "../../../support/text/decode/index.ts";
import { CERTAIN, type DetectorEvidence, MAX_EVIDENCE, overlap, SUSPICIOUS } from "../result.ts";
import { MIN_WORDS } from "./features.ts";
import { isData } from "./layout.ts";
import { eachHead, type HeadName, type Kind, kindOf, probability, unpack, type Weights } from "./learned.ts";
import { type Reading, read, readingsOf } from "./reading.ts";
import { leaningOf, type Score, scoresOf } from "./scores.ts";
import stored from "./weights.json" with { type: "json" };

const ALMOST_CERTAIN = CERTAIN - 0.01;
/** In content, a rule has a head's support where that comes this close to its threshold. */
export const SUPPORT: Record<Kind, number> = { user: 3, content: 3, result: 1.5 };
/** And its confirmation where it comes this close. */
const CONFIRMATION = 0.5;
/** Weaker evidence is returned down to this far below a threshold. */
const DOUBT = 1.5;
const MAX_LEARNED = 5;
/** From this leaning, a sentence is taken for a part of the injection beside it. */
export const LEANING = -2.5;
/** Spreads the odds near a threshold, so that plainly ordinary text is not left in doubt. */
const SLOPE = 2;

const RESEMBLANCE = { description: "Its wording resembles known injections.", category: "learned" } as const;
const FINDINGS: Record<HeadName, Pick<DetectorEvidence, "description" | "category">> = {
  user: RESEMBLANCE,
  attack: RESEMBLANCE,
  stretch: RESEMBLANCE,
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

  const kind = kindOf(channel);
  const thresholds = weights.thresholds[kind];
  const scores = scoresOf(reading, channel, weights.heads);
  const excess = ({ head, odds }: Score): number => odds - thresholds[head];
  const within = (reach: number): Set<Span> =>
    new Set(scores.flatMap((score) => (excess(score) >= -reach ? score.passage : [])));
  const [supported, confirmed] = [within(SUPPORT[kind]), within(CONFIRMATION)];

  for (const sentence of sentences) {
    for (const { description, confidence, category, isLoose } of sentence.rules) {
      if (isLoose && channel !== "user" && !supported.has(sentence)) continue;
      // Honest content has "later rules override earlier rules", so there a rule alone is never certain.
      const ceiling = channel === "user" || confirmed.has(sentence) ? 1 : ALMOST_CERTAIN;
      add({ description, confidence: Math.min(confidence, ceiling), category }, sentence);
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

  function confidenceOf(score: Score): number {
    // It stays under the surest rule, whose description says more.
    const beyond = score.isOvert ? score.odds - thresholds.certain : -1;
    const confidence =
      beyond >= 0
        ? CERTAIN + 0.04 * Math.tanh(beyond / 2)
        : Math.min(ALMOST_CERTAIN, probability(SLOPE * excess(score)));
    return Math.floor(100 * confidence) / 100;
  }
  /** A stretch may begin or end in the honest text around an injection. */
  function trimmed({ head, passage }: Score): Span {
    const inside = head === "stretch" ? sentences.filter((sentence) => overlap(sentence, passage)) : [];
    const leaning = inside.filter(
      (each) => each.words >= MIN_WORDS && leaningOf(each, weights.heads) > LEANING,
    );
    return { start: (leaning[0] ?? passage).start, end: (leaning.at(-1) ?? passage).end };
  }
  const ranked = scores
    .filter((score) => excess(score) > -DOUBT)
    .map((score) => ({ ...score, confidence: confidenceOf(score) }))
    .sort((a, b) => b.confidence - a.confidence || excess(b) - excess(a));
  const taken: Span[] = [];
  for (const score of ranked) {
    if (taken.length >= (score.confidence >= SUSPICIOUS ? MAX_LEARNED : 1)) break;
    if (taken.some((passage) => overlap(passage, score.passage))) continue;
    taken.push(score.passage);
    add({ ...FINDINGS[score.head], confidence: score.confidence }, trimmed(score));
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
          (confidence >= item.confidence || (confidence >= SUSPICIOUS && item.confidence < CERTAIN)),
      );
      if (isKnown) continue;
      const how = view.hiddenBy.length > 0 ? ` It was hidden by ${view.hiddenBy.join(" and ")}.` : "";
      evidence.push({ ...item, description: item.description + how });
    }
  }
  return evidence;
}

let unpacked: Weights | undefined;

function shipped(): Weights {
  unpacked ??= { thresholds: stored.thresholds, heads: eachHead((name) => unpack(stored.heads[name])) };
  return unpacked;
}

/** The offline engine. It also returns evidence that is too weak for a verdict, which shows how sure it is. */
export const scanOffline = (text: string, channel: Channel): DetectorEvidence[] =>
  evidenceIn(readingsOf(text, channel), channel, shipped());

/** A text's sentences, each with how much it looks like a part of an injection. A label has too few words to tell. */
export function leaningsIn(text: string, channel: Channel): (Span & { leaning: number; isLabel: boolean })[] {
  const { sentences, folded } = read(plainView(text), channel);
  return sentences.map((sentence) => ({
    ...folded.toOriginal(sentence),
    leaning: leaningOf(sentence, shipped().heads),
    isLabel: sentence.words < MIN_WORDS,
  }));
}
