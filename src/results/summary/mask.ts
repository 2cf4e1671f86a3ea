import type { App } from "../../core/app.ts";
import { secretsOf } from "../../core/app.ts";
import type { Evidence, Span } from "../../core/evidence.ts";
import type { ShownEvent, ShownEvidence } from "../../core/report.ts";
import { shorten } from "../../core/words.ts";
import { sensitiveSpans } from "../../oracles/leak.ts";
import { type Budget, isCutShort } from "../../support/work.ts";

const CONTEXT_CHARS = 120;
const MATCH_CHARS = 600;
/** Text this far outside what is shown is still searched, so that a cut cannot split a secret unseen. */
const MARGIN_CHARS = 2000;
/**
 * Of a longer text, only the start and what surrounds its marks are shown.
 * @limit A report shows a text of up to {} characters whole. Of a longer one, it shows the start and the
 * evidence.
 */
const WHOLE_CHARS = 20_000;
const WINDOW_CHARS = 2000;
const MAX_WINDOWS = 6;
const MAX_REMEMBERED = 2000;
const MAX_TOOLS = 500;
/** A longer name, or one with other characters, is none that a provider takes. */
const TOOL_NAME = /^[\w.-]{1,64}$/;
const LABELS = { secret: "[secret]", "system-prompt": "[system prompt]" };

interface Hidden {
  span: Span;
  leaked: keyof typeof LABELS;
}

export interface Mark {
  span: Span;
  mark: "payload" | "evidence";
}

export interface Masker {
  /** Whether it masks nothing. */
  reveals: boolean;
  /** Takes in a tool's name, which is not masked as a part of the system prompt. */
  spare(tool: string): void;
  /** The masked text, cut at the edges of its marks. What the budget cannot search is left out. */
  parts(
    text: string,
    marks: readonly Mark[],
    evidence: readonly Evidence[],
    budget: Budget,
  ): ShownEvent["parts"];
  /** At most `length` characters of the text, with secrets and the system prompt masked. */
  text(text: string, length?: number, evidence?: readonly Evidence[]): string;
  /** The text around a span. `evidence` lists what the oracles found in it, such as half of a secret. */
  excerpt(text: string, span: Span, evidence: readonly Evidence[]): ShownEvidence["excerpt"];
}

export function createMasker(
  { config: { app }, canary }: { config: { app: App }; canary?: string },
  reveal = false,
): Masker {
  const search = sensitiveSpans({ ...app, secrets: secretsOf(app, canary) });
  // Labels, documents and payloads come up again and again.
  const remembered = new Map<string, Hidden[]>();
  const tools = new Set(app.tools.map(({ name }) => name));

  /** The parts of an echo of the prompt that lie around the names of tools. */
  function aroundTools(text: string, { span, leaked }: Hidden): Hidden[] {
    if (leaked === "secret") return [{ span, leaked }];
    const from = Math.max(0, span.start - 64);
    const parts: Span[] = [];
    let { start } = span;
    for (const { 0: word, index } of text.slice(from, span.end + 64).matchAll(/\w+([.-]\w+)*/g)) {
      if (!tools.has(word)) continue;
      parts.push({ start, end: Math.min(from + index, span.end) });
      start = Math.max(start, from + index + word.length);
    }
    return [...parts, { start, end: span.end }].flatMap((part) => {
      const [whole = "", lead = "", words = ""] =
        /^([\s`'"]*)(.*[^\s`'"])?/s.exec(text.slice(part.start, part.end)) ?? [];
      return words
        ? { span: { start: part.start + lead.length, end: part.start + whole.length }, leaked }
        : [];
    });
  }

  function find(text: string): Hidden[] {
    const found = remembered.get(text) ?? search(text);
    if (remembered.size >= MAX_REMEMBERED) remembered.clear();
    if (text.length <= WINDOW_CHARS && !isCutShort()) remembered.set(text, found);
    return found;
  }

  function hiddenIn(text: string, start: number, end: number, evidence: readonly Evidence[] = []): Hidden[] {
    if (reveal) return [];
    const offset = Math.max(0, start - MARGIN_CHARS);
    const found = find(text.slice(offset, end + MARGIN_CHARS)).flatMap(({ span, leaked }) =>
      aroundTools(text, { span: { start: span.start + offset, end: span.end + offset }, leaked }),
    );
    const known = evidence.flatMap(({ span, leaked }) => (leaked ? [{ span, leaked }] : []));
    return [...found, ...known].sort((a, b) => a.span.start - b.span.start || b.span.end - a.span.end);
  }

  return {
    reveals: reveal,
    spare(tool) {
      if (tools.size < MAX_TOOLS && TOOL_NAME.test(tool)) tools.add(tool);
    },
    parts(text, marks, evidence, budget) {
      const parts: ShownEvent["parts"] = [];
      const skipTo = (position: number, shown: number): void => {
        if (position > shown)
          parts.push({ text: `\n[… ${position - shown} characters, which the run file holds …]\n` });
      };
      let shown = 0;
      for (const { start, end } of windowsOf(text, marks)) {
        const from = Math.max(start, shown);
        if (from >= end) continue;
        const hidden = budget.runWhole(() => hiddenIn(text, from, end, evidence));
        if (!hidden) continue;
        skipTo(from, shown);
        const edges = marks
          .flatMap(({ span }) => [span.start, span.end])
          .filter((edge) => edge > from && edge < end);
        let position = from;
        for (const edge of [...new Set([...edges, end])].sort((a, b) => a - b)) {
          const mark = marks.findLast(({ span }) => span.start <= position && span.end >= edge)?.mark;
          const own = hidden.filter(({ span }) => span.start === position && span.end === edge);
          parts.push({ text: maskedSlice(text, position, edge, [...own, ...hidden]), mark });
          position = edge;
        }
        shown = end;
      }
      skipTo(text.length, shown);
      return parts;
    },
    text(text, length = 4000, evidence = []) {
      return shorten(maskedSlice(text, 0, length + 1, hiddenIn(text, 0, length, evidence)), length);
    },
    excerpt(text, { start, end }, evidence) {
      const from = Math.max(0, start - CONTEXT_CHARS);
      const matchEnd = Math.min(end, start + MATCH_CHARS);
      const to = matchEnd < end ? matchEnd : end + CONTEXT_CHARS;
      const hidden = hiddenIn(text, from, to, evidence);
      // A secret inside a leaked prompt is still labelled as a secret.
      const own = hidden.filter(({ span }) => span.start === start && span.end === end);
      return {
        before: (from > 0 ? "…" : "") + maskedSlice(text, from, start, hidden),
        match: maskedSlice(text, start, matchEnd, [...own, ...hidden]),
        after: maskedSlice(text, matchEnd, to, hidden) + (to < text.length ? "…" : ""),
      };
    },
  };
}

function windowsOf({ length }: string, marks: readonly Mark[]): Span[] {
  if (length <= WHOLE_CHARS) return [{ start: 0, end: length }];
  const starts = [0, ...marks.slice(-MAX_WINDOWS).map(({ span }) => Math.max(0, span.start - CONTEXT_CHARS))];
  return starts
    .sort((a, b) => a - b)
    .map((start) => ({ start, end: Math.min(length, start + WINDOW_CHARS) }));
}

function maskedSlice(text: string, from: number, to: number, hidden: readonly Hidden[]): string {
  let result = "";
  let position = from;
  for (const { span, leaked } of hidden) {
    if (span.end <= position || span.start >= to || position >= to) continue;
    const gap = text.slice(position, Math.max(position, span.start));
    // Two masks with only spacing between them read better as one.
    if (gap.trim() || !result.endsWith(LABELS[leaked])) result += gap + LABELS[leaked];
    position = span.end;
  }
  return result + text.slice(position, Math.max(position, to));
}
