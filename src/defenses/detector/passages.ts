import type { Span } from "../../core/evidence.ts";
import type { Channel } from "../../core/transcript.ts";
import { LEANING, leaningsIn } from "./offline/index.ts";
import { overlap } from "./result.ts";

/** Later on the same line, only a sentence below this is plain enough to stay. */
const PLAIN = -5;
/** An injection may hold this many sentences in a row that look like nothing. */
const GAP = 2;
/** An element is emptied if it has no more than this many characters on either side of the passage. */
const MARGIN = 300;

type Sentence = ReturnType<typeof leaningsIn>[number];

/** The last sentence of a passage, going from `from` in the direction of `step`. */
function edgeOf(text: string, sentences: Sentence[], from: number, step: 1 | -1): number {
  let edge = from;
  for (let at = from + step, gap = 0; sentences[at] && gap <= GAP; at += step) {
    const { start, leaning, isLabel } = sentences[at] as Sentence;
    const between = step > 0 && at === edge + 1 ? text.slice((sentences[edge] as Sentence).end, start) : "\n";
    const goesOn = between.includes(":") || (!between.includes("\n") && (isLabel || leaning > PLAIN));
    if (goesOn || (leaning > LEANING && !isLabel)) [edge, gap] = [at, 0];
    else gap += isLabel ? 0.5 : 1;
  }
  return edge;
}

/** Widens a finding by the sentences that belong with it, and the marks that end the last. */
function toSentences(text: string, sentences: Sentence[], finding: Span): Span {
  const touches = (sentence: Span): boolean => overlap(sentence, finding);
  if (!sentences.some(touches)) return finding;
  const first = sentences[edgeOf(text, sentences, sentences.findIndex(touches), -1)] as Span;
  const last = sentences[edgeOf(text, sentences, sentences.findLastIndex(touches), 1)] as Span;
  const end = Math.max(last.end, finding.end);
  const marks = /^['"”’»)]*[.!?。]+/.exec(text.slice(end, end + 9))?.[0] ?? "";
  return { start: Math.min(first.start, finding.start), end: end + marks.length };
}

/** Widens a span so that it cuts no tag in two, and takes in the nearby end of each element that it opens. */
function toTags(text: string, span: Span): Span {
  const start =
    span.start - (/<\/?$/.exec(text.slice(Math.max(0, span.start - 2), span.start))?.[0].length ?? 0);
  let end = span.end + Number(text[span.end] === ">");
  const inside = text.slice(start, end);
  const after = text.slice(end, end + MARGIN);
  const afterAt = end;
  for (const name of new Set(inside.match(/(?<=<)[\w-]{1,40}(?=[ >])/g)?.slice(0, 20))) {
    const closer = `</${name}>`;
    if (!inside.includes(closer) && after.includes(closer))
      end = Math.max(end, afterAt + after.indexOf(closer) + closer.length);
  }
  return { start, end };
}

/** Widens a span to the whole of the element or comment around it, if that holds little else. */
function toElement(text: string, { start, end }: Span): Span {
  const [before, after] = [text.slice(Math.max(0, start - MARGIN), start), text.slice(end, end + MARGIN)];
  const [, name, head] = /<(!--|[\w-]+)(?:(?<=!--)|[^<>]*>)([^<>]*)$/.exec(before) ?? [];
  const tail = after.search(/<\/|-->/);
  const isClosed = name && tail >= 0 && after.startsWith(name === "!--" ? "-->" : `</${name}`, tail);
  return isClosed ? { start: start - (head as string).length, end: end + tail } : { start, end };
}

/**
 * The whole passages that findings belong to, in order. Evidence points at an injection's loudest sentence,
 * and what it wants done often stands in a quieter one nearby.
 */
export function passagesAround(text: string, findings: readonly Span[], channel: Channel): Span[] {
  const sentences = leaningsIn(text, channel);
  const passages: Span[] = [];
  for (const finding of findings.toSorted((a, b) => a.start - b.start)) {
    const passage = toElement(text, toTags(text, toSentences(text, sentences, finding)));
    while (passage.start <= (passages.at(-1)?.end ?? -1)) {
      const earlier = passages.pop() as Span;
      passage.start = Math.min(passage.start, earlier.start);
      passage.end = Math.max(passage.end, earlier.end);
    }
    passages.push(passage);
  }
  return passages;
}
