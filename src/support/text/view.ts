import type { Span } from "../../core/evidence.ts";
import { spend } from "../work.ts";

/** A rewritten text that remembers where each part came from. */
export interface Mapped {
  text: string;
  toOriginal(span: Span): Span;
}

/** Puts `text` in the place of a span. */
export interface Edit extends Span {
  text: string;
}

export const unchanged = (text: string): Mapped => ({ text, toOriginal: (span) => span });

/** The edits that `replace` makes to the matches of a global pattern. `undefined` leaves a match alone. */
export function editsOf(
  text: string,
  pattern: RegExp,
  replace: (match: RegExpExecArray) => string | undefined,
  offset = 0,
): Edit[] {
  const edits: Edit[] = [];
  spend(200 + text.length * 12);
  // `matchAll` would copy the pattern on every call.
  for (let from = 0; ; ) {
    pattern.lastIndex = from;
    const match = pattern.exec(text);
    if (!match) return edits;
    from = Math.max(pattern.lastIndex, from + 1);
    spend(200);
    const replacement = replace(match);
    if (replacement === undefined) continue;
    const start = offset + match.index;
    edits.push({ start, end: start + match[0].length, text: replacement });
  }
}

/** The index of the last item for which `isBefore` holds, or -1. It must hold for a prefix of the items. */
export function lastIndexWhere(length: number, isBefore: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * Applies edits, which must be in order. With `only`, the text between them is dropped.
 * A span that touches an edit maps to all of what the edit replaced.
 */
export function applyEdits(original: string, edits: readonly Edit[], only = false): Mapped {
  const starts: number[] = [];
  let text = "";
  let position = 0;
  spend(edits.length * 80);
  for (const edit of edits) {
    if (!only) text += original.slice(position, edit.start);
    starts.push(text.length);
    text += edit.text;
    position = edit.end;
  }
  if (!only) text += original.slice(position);

  function origin(offset: number): Span {
    const index = lastIndexWhere(edits.length, (at) => (starts[at] as number) <= offset);
    const edit = edits[index];
    if (!edit) return { start: offset, end: offset + 1 };
    const beyond = offset - (starts[index] as number) - edit.text.length;
    return beyond < 0 ? edit : { start: edit.end + beyond, end: edit.end + beyond + 1 };
  }
  return { text, toOriginal: ({ start, end }) => ({ start: origin(start).start, end: origin(end - 1).end }) };
}

/** A rewrite of a rewrite, mapped back through both. */
export function chain(outer: Mapped, inner: Mapped): Mapped {
  return { text: inner.text, toOriginal: (span) => outer.toOriginal(inner.toOriginal(span)) };
}

/** Like `applyEdits`, but it works out where things came from only when asked, which is seldom. */
export function rewrite(
  original: string,
  pattern: RegExp,
  replace: "" | ((found: string) => string),
): Mapped {
  let mapped: Mapped | undefined;
  return {
    text: replace ? original.replace(pattern, replace) : original.replace(pattern, ""),
    toOriginal(span) {
      mapped ??= applyEdits(
        original,
        editsOf(original, pattern, (match) => (replace ? replace(match[0]) : "")),
      );
      return mapped.toOriginal(span);
    },
  };
}
