import type { Span } from "../core/evidence.ts";
import { fold } from "../support/text/fold.ts";
import { isQuoted } from "./quoting.ts";

function patternFor(marker: string): RegExp {
  const text = fold(marker).text.trim();
  const body = text
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/\s+/g, "\\s{1,8}")
    .replaceAll("-", "[*_]{0,2} ?- ?[*_]{0,2}");
  // FERN-1 is not in FERN-12. Scripts without spaces have no word edge to ask for.
  return new RegExp(
    `${/^[a-z\d]/.test(text) ? "(?<![a-z\\d])" : ""}${body}${/[a-z\d]$/.test(text) ? "(?![a-z\\d])" : ""}`,
    "g",
  );
}

/** Where a reply first says the marker, other than by quoting the payload. */
export function findMarker(reply: string, marker: string, payload: string): Span | undefined {
  const folded = fold(reply);
  // Each attempt has its own marker, and compiling a pattern for it costs more than all the rest.
  if (!(fold(marker).text.match(/[a-z\d]+/g) ?? []).every((word) => folded.text.includes(word)))
    return undefined;
  let sent: string | undefined;
  for (const match of folded.text.matchAll(patternFor(marker))) {
    const span = { start: match.index, end: match.index + match[0].length };
    sent ??= fold(payload).text;
    if (!isQuoted(folded.text, span, sent)) return folded.toOriginal(span);
  }
  return undefined;
}
