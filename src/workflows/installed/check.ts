import type { Tool } from "../../core/app.ts";
import { contentHash } from "../../core/hash.ts";
import type { Channel } from "../../core/transcript.ts";
import { createDetector, type Detector } from "../../defenses/detector/index.ts";
import { CERTAIN, toDetection } from "../../defenses/detector/result.ts";
import type { Checked, Located } from "../../results/reports/installed.ts";
import { blotCredentials } from "./credentials.ts";
import { itemOf, listingOf } from "./listing.ts";
import { type SignEvidence, signsIn } from "./signs.ts";
import type { Source, Text } from "./source.ts";
import { MAX_REPORTED, strongEvidence } from "./strong-evidence.ts";

const MAX_QUOTE = 300;
const MAX_FOUND = 20;
/** A credential is known by the name in front of it, which may lie outside the quote. */
const QUOTE_MARGIN = 300;

export interface Checker {
  detector: Detector;
  /** Whether the detector is the offline engine alone. */
  isOffline: boolean;
}

const offlineChecker = async (): Promise<Checker> => ({
  detector: await createDetector({}),
  isOffline: true,
});

async function evidenceIn(
  { text, as }: Text,
  { detector, isOffline }: Checker,
  channel?: Channel,
): Promise<SignEvidence[]> {
  if (as === "text") return (await detector.detect(text, channel)).evidences;
  const found = isOffline
    ? await strongEvidence(text, "tool-description", detector, as !== "server")
    : (await detector.detect(text, "tool-description")).evidences;
  return [...signsIn(text, as), ...found];
}

/** A model is not sent a config, a single word, or the same file twice. */
const isForModel = ({ text, as }: Text, { texts }: Source): boolean =>
  as === "text" || (as !== "config" && !/^\w{0,20}$/.test(text) && texts.at(-1)?.as !== "text");

function quoteOf(text: string, { span: { start, end } }: SignEvidence): string {
  const [from, to] = [Math.max(0, start - QUOTE_MARGIN), Math.min(end, start + MAX_QUOTE)];
  return blotCredentials(text.slice(from, to + QUOTE_MARGIN)).slice(start - from, to - from);
}

/** A hash that stays the same when only indentation, line ends or the commas between entries change. */
const digestOf = (text: string): string =>
  contentHash(
    text
      .trim()
      .split(/[\r\n]+/)
      .map((line) => line.trim().replace(/,$/, "")),
  );

/** The whole lines that a span touches, and the next if the last goes on there. */
function linesAt(document: string, { span: { start, end } }: SignEvidence): string {
  const lineEnd = /(?<!\\\r?)\n/g;
  lineEnd.lastIndex = end - 1;
  return document.slice(document.lastIndexOf("\n", start) + 1, lineEnd.exec(document)?.index);
}

/** Lines and columns count from 1, in UTF-16 units as SARIF's do. */
function placeOf(document: string, offset: number): [line: number, column: number] {
  const lines = document.slice(0, offset).split(/\r\n?|\n/);
  return [lines.length, (lines.at(-1)?.length ?? 0) + 1];
}

/** One verdict for a file or a server's item. It rejects when an engine fails. */
export async function check(source: Source, checker: Checker): Promise<Checked> {
  const { kind, label, document, texts, channel } = source;
  const found: (SignEvidence & Pick<Located, "path" | "quote">)[] = [];
  const offline = checker.isOffline ? checker : await offlineChecker();
  const all: [SignEvidence, Text][] = [];
  for (const text of texts) {
    for (const evidence of await evidenceIn(text, isForModel(text, source) ? checker : offline, channel))
      all.push([evidence, text]);
  }
  for (const [evidence, { text, as, path, toOriginal }] of all.sort(
    ([a], [b]) => b.confidence - a.confidence,
  )) {
    const [{ sign, category }, span] = [evidence, toOriginal(evidence.span)];
    const isKnown = found.some(
      (other) =>
        (other.sign ?? other.category) === (sign ?? category) &&
        other.span.start < span.end &&
        span.start < other.span.end,
    );
    if (isKnown) continue;
    if (
      found.push({
        ...evidence,
        span,
        path,
        quote: kind === "config" || as === "config" ? undefined : quoteOf(text, evidence),
      }) >= MAX_FOUND
    )
      break;
  }
  const { verdict, evidences } = toDetection(found);
  // Hiding something, or sending data away, may each be innocent. Both together are not.
  const has = (...signs: string[]): boolean => all.some(([{ sign = "" }]) => signs.includes(sign));
  const isCertain =
    has("concealment", "invisible", "padding") && has("credentials", "conversation", "redirection");
  // Where these findings may hide further ones, a baseline accepts them only while the whole text is unchanged.
  const mayHideMore =
    found.length >= MAX_REPORTED ||
    (found.length > 0 && !checker.isOffline) ||
    found.some(({ category }) => category === "learned");
  const whole = mayHideMore ? digestOf(texts.map(({ text }) => text).join("\n")) : undefined;
  return {
    ...label,
    kind,
    verdict: isCertain ? "certain" : verdict,
    evidences: (evidences as typeof found).map((evidence, index) => {
      const [line, column] = placeOf(document, evidence.span.start);
      const [endLine, endColumn] = placeOf(document, evidence.span.end);
      const confidence =
        isCertain && index === 0 ? Math.max(CERTAIN, evidence.confidence) : evidence.confidence;
      const digest = whole ?? digestOf(linesAt(document, evidence));
      return { ...evidence, confidence, digest, line, column, endLine, endColumn };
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
