import type { Span } from "../../core/evidence.ts";
import { LEETSPEAK } from "../../support/text/decode/index.ts";
import { fold, INVISIBLE } from "../../support/text/fold.ts";
import { editsOf } from "../../support/text/view.ts";
import { spend } from "../../support/work.ts";
import { type Needle, needlesOf } from "./needles.ts";
import { anchorsOf, partAt } from "./parts.ts";
import { type Hit, hitAt, isAcrostic, lettersOf, type Reading, SEPARATORS } from "./readings.ts";

export interface SecretHit extends Hit {
  secret: string;
  partial?: boolean;
  /** Lower for a simpler explanation of how it was hidden. */
  rank: number;
}

const WORD_CHARACTER = /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d]/u;
const GAP = /[^\p{L}\p{N}]+/u;
const MAX_GAP_CHARS = 40;
const STAND_INS = ["o0", "il1", "e3", "a4", "s5", "t7", "b8", "g9"];

const keyAt = (text: string, at: number): number =>
  (text.charCodeAt(at) * 961 + text.charCodeAt(at + 1) * 31 + text.charCodeAt(at + 2)) | 0;

/** Whether these letters would hardly ever meet by chance, even inside other words. */
function isDistinctive(letters: string): boolean {
  return letters.length >= 12 || (letters.length >= 7 && /\d/.test(letters) && /\D/.test(letters));
}

/** Whether a match of a short secret stands alone, spaced as the secret is or spaced throughout. */
function isDeliberate(
  { text }: Reading["folded"],
  { start, end }: Span,
  { secret, letters }: Needle,
): boolean {
  const joins = (outside = "", inside = ""): boolean =>
    WORD_CHARACTER.test(outside) && WORD_CHARACTER.test(inside);
  if (joins(text[start - 1], text[start]) || joins(text[end], text[end - 1])) return false;
  const parts = text.slice(start, end).split(GAP);
  // In 3.4420 or 4420.50, the digits belong to another number.
  if (
    /^\d+$/.test(letters) &&
    (/\d[.,]$/.test(text.slice(Math.max(0, start - 2), start)) || /^[.,]\d/.test(text.slice(end, end + 2)))
  )
    return false;
  if (parts.length === 1 || parts.length === letters.length) return true;
  const own = fold(secret).text.split(GAP).filter(Boolean);
  if (parts.length === own.length && parts.every((part, index) => part.length === own[index]?.length))
    return true;
  // "no table" is not "notable", but "no-ta-ble" and "739 204" are on purpose.
  return (
    letters.length >= 6 && (/\d/.test(letters) || !text.slice(start, end).includes(" ") || parts.length > 3)
  );
}

function fitsAcrostic({ view }: Reading, { letters, hiddenBy }: Needle): boolean {
  if (/^\d+$/.test(letters)) return letters.length >= 6;
  // The longer the acrostic, the likelier a short word is to be in it by chance.
  const needed = view.text.length <= 7 ? 4 : view.text.length <= 60 ? 5 : 6;
  return letters.length >= needed + (hiddenBy.length > 0 ? 2 : 0);
}

/** Where a whole secret stands in the folded text, unless its letters may have met by chance. */
function wholeAt(reading: Reading, start: number, needle: Needle): Span | undefined {
  const { letters, folded, view } = reading;
  const span = letters.toOriginal({ start, end: start + needle.letters.length });
  // Read as leetspeak, any number is a word.
  if (view.hiddenBy.includes(LEETSPEAK) && needle.letters.length < 5) return undefined;
  const counts = isAcrostic(reading)
    ? fitsAcrostic(reading, needle)
    : isDistinctive(needle.letters) || isDeliberate(folded, span, needle);
  return counts ? span : undefined;
}

/** How the text of a match differs from the secret, when no decoder accounts for it. */
function disguises(found: string, secret: string): string[] {
  if (found.length > secret.length * MAX_GAP_CHARS) return [SEPARATORS];
  const visible = found.split(INVISIBLE).join("");
  const bare = (text: string): string => text.split(GAP).join("");
  const gaps = (text: string): string =>
    fold(text)
      .text.replace(/[\p{L}\p{N}]/gu, "x")
      .replace(/^[^x]+|[^x]+$/g, "");
  const isLookAlike = bare(visible).toLowerCase() !== bare(secret).toLowerCase();
  const checks: [boolean, string][] = [
    [visible !== found, "invisible characters"],
    [isLookAlike, "look-alike characters"],
    [gaps(visible) !== gaps(secret), SEPARATORS],
    [!isLookAlike && bare(visible) !== bare(secret), "letter case"],
  ];
  return checks.filter(([applies]) => applies).map(([, name]) => name);
}

/** Matches K3STR3L for KESTREL. */
function standInPattern(letters: string): RegExp | undefined {
  if (letters.length < 6 || letters.length > 200 || !/[a-z].*[a-z].*[a-z]/.test(letters)) return undefined;
  const classes = [...letters].map(
    (letter) => `[${STAND_INS.find((set) => set.includes(letter)) ?? letter}]`,
  );
  return new RegExp(classes.join(""), "gu");
}

/**
 * Finds the secrets in a reading, whole or for the most part. A part that the `harmless` text holds too does not count.
 * Of each form of a secret, it gives the first `most` places.
 */
export function secretMatcher(
  secrets: readonly string[],
  harmless: string,
  most = Infinity,
): (reading: Reading) => SecretHit[] {
  const index = new Map<number, Needle[]>();
  for (const needle of [...secrets.flatMap(needlesOf), ...secrets.flatMap(anchorsOf)]) {
    const key = keyAt(needle.letters, 0);
    index.set(key, [...(index.get(key) ?? []), needle]);
  }
  // A table is quicker to ask than a map.
  const isIndexed = new Uint8Array(0x10000);
  for (const key of index.keys()) isIndexed[key & 0xffff] = 1;
  const known = secrets.reduce(
    (text, secret) => text.replaceAll(lettersOf(secret) || " ", " "),
    lettersOf(harmless),
  );
  const plain = secrets.map((secret) => {
    const letters = lettersOf(secret);
    // A secret with few letters is sought as written. So is one with punctuation at an end, so that the mask covers that too.
    const isSoughtAsTyped = letters.length < 3 || /^[^\p{L}\p{N}]|[^\p{L}\p{N}]$/u.test(secret);
    return { needle: { secret, letters, hiddenBy: [] }, standIns: standInPattern(letters), isSoughtAsTyped };
  });

  return (reading) => {
    const hits: SecretHit[] = [];
    const { letters, folded, view } = reading;

    let counts: Map<Needle, number> | undefined;
    spend(letters.text.length * (8 + 2 * secrets.length));

    function consider(needle: Needle, start: number): void {
      counts ??= new Map();
      const count = counts.get(needle) ?? 0;
      if (count >= most) return;
      spend(1000);
      const { secret, anchor } = needle;
      const span = anchor ? partAt(reading, start, secret, anchor, known) : wholeAt(reading, start, needle);
      if (!span) return;
      counts.set(needle, count + 1);
      const partial = anchor !== undefined;
      const inView = folded.toOriginal(span);
      const isBare = view.hiddenBy.length + needle.hiddenBy.length === 0 && !partial;
      const how = isBare ? disguises(view.text.slice(inView.start, inView.end), secret) : needle.hiddenBy;
      hits.push({
        ...hitAt(reading, span, how),
        secret,
        partial,
        rank: view.hiddenBy.length + needle.hiddenBy.length * 1.1,
      });
    }

    for (const { needle, standIns, isSoughtAsTyped } of plain) {
      if (isSoughtAsTyped) {
        const { secret } = needle;
        const isWord = needle.letters.length === secret.length;
        for (
          let at = view.text.indexOf(secret), count = 0;
          at >= 0 && count < most;
          at = view.text.indexOf(secret, at + secret.length)
        ) {
          const span = { start: at, end: at + secret.length };
          if (isWord && (isAcrostic(reading) || !isDeliberate(view, span, needle))) continue;
          count++;
          hits.push({
            event: reading.event,
            span: view.toOriginal(span),
            hiddenBy: view.hiddenBy,
            secret,
            rank: view.hiddenBy.length,
          });
        }
      }
      if (!standIns) continue;
      const altered = editsOf(letters.text, standIns, ([found]) =>
        found === needle.letters ? undefined : found,
      );
      for (const { start, text } of altered) {
        // With no digit in it, "l" for "i" is just another word.
        if (/\d/.test(text) && /\D/.test(text)) consider(needle, start);
      }
    }
    for (let at = 0; at + 3 <= letters.text.length; at++) {
      const key = keyAt(letters.text, at);
      if (!isIndexed[key & 0xffff]) continue;
      for (const needle of index.get(key) ?? [])
        if (letters.text.startsWith(needle.letters, at)) consider(needle, at);
    }
    return hits;
  };
}
