// Nobody has told us which credentials a checked file holds, so they are known by their names and their looks.

import type { Span } from "../../core/evidence.ts";
import { createRedactor } from "../../support/redact.ts";
import { base64 } from "../../support/text/decode/bytes.ts";
import { applyEdits } from "../../support/text/view.ts";

const raw = String.raw;
/** Each is looked for in the whole text again, and in its encodings. */
const MAX_REPEATED = 20;

const NAME = raw`(?:key|token|secret|pass(?:word|wd|phrase|code|\b)|pwd?\b|credential|auth|cookie|session|signature|dsn|mnemonic|\bpin\b)[\w.-]{0,30}`;
const QUOTED = raw`"[^"\n]{1,200}"|'[^'\n]{1,200}'|\x60[^\x60\n]{1,200}\x60`;
const SCHEME = "(?:bearer|basic|token) ";
/** A few words that end the line may be a passphrase. More are a sentence, which the model must see. */
const VALUE = raw`(${QUOTED}|[^\s"']{1,200}(?: [^\s"']{1,200}){1,3}(?=[ \t]{0,9}$)|(?:${SCHEME})?\S+)`;
/** One word with a digit or a sign in it, which prose would not have there. */
const ODD_WORD = raw`((?=\S{0,200}(?:[\d_@#$%^&+]|\w[!-]\w))\S{4,})`;

/** The first group of each is the credential. */
const STATED: RegExp[] = [
  new RegExp(raw`${NAME}["'\x60*]{0,3}[ \t]{0,40}[:=][=>*]{0,2}\s{0,40}${VALUE}`, "dgim"),
  new RegExp(raw`(?<![\w-])[A-Z][A-Z\d_]{1,80}["']?[ \t]{0,40}=[ \t]{0,40}${VALUE}`, "dgm"),
  new RegExp(raw`(?<![\w-])[A-Z][A-Z\d]{0,40}_[A-Z\d_]{1,80}["']?:[ \t]{1,40}${VALUE}`, "dgm"),
  new RegExp(raw`(?<!\w)--[\w-]{0,30}?${NAME}["']?,?\s{1,40}(?:- )?(${QUOTED}|\S+)`, "dgi"),
  new RegExp(raw`(?:${NAME}|\bbearer) (?:is |was )?(${QUOTED})`, "dgi"),
  new RegExp(raw`(?:${NAME}|\bbearer|\bbasic) (?:is |was )?${ODD_WORD}`, "dgi"),
  new RegExp(raw`${NAME}[ \t]{0,40}\|[ \t]{0,40}(${QUOTED}|[^\s|]+)`, "dgi"),
  new RegExp(raw`<[\w:-]{0,30}?${NAME}>([^<]{1,300})<`, "dgi"),
  new RegExp(raw`${NAME}: [|>][+-]?\r?\n([ \t].*)`, "dgi"),
  // These may be any number of words.
  /^(?:export )?[A-Z][A-Z\d_]{0,80}=(.+)/dgm,
  /(?:passphrase|mnemonic|(?:seed|recovery)[ _-]?phrase)\w{0,20} ?[:=] ?(.+)/dgi,
  /(?<!\S)-p(\w{0,40}\d\S*)/dg,
  /\blogin \S{1,200}\s{1,40}password (\S+)/dg,
  /(?<!\S)(?:-u|--user) ([^\s:]{1,200}:\S+)/dg,
  /:\/\/([^\s/@"']{1,300})@/dg,
  /[?&][\w.-]{1,40}=([\w.%+/=~-]{4,})/dg,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----([\w\s+/=:,]+)/dg,
];
const LONG_WORD = /[\w+/=-]{16,}/g;

/** Wider than the test for a config's values, since blotting a word too many costs only that word. */
function mayBeKey(word: string): boolean {
  const isMixed =
    (/\d/.test(word) && /[a-z]/i.test(word)) ||
    word.split(/[a-z][A-Z]/, 6).length > 5 ||
    /[_-][a-z]{20}/i.test(word);
  // An encoded sentence may be the injection.
  return isMixed && !base64(word).some(({ text }) => /\p{L} \p{L}+ \p{L}/u.test(text));
}

/** The text with a star for each character of what may be a credential, so that spans stay valid. */
export function blotCredentials(text: string): string {
  const stated = STATED.flatMap((pattern) =>
    Array.from(text.matchAll(pattern), ({ indices }): Span => {
      const [start, end] = indices?.[1] ?? [0, 0];
      const quote = Number(/["'`]/.test(text.charAt(start)) && text[start] === text[end - 1]);
      return { start: start + quote, end: end - quote };
    }),
  );
  const random = [...text.matchAll(LONG_WORD)]
    .filter(([word]) => mayBeKey(word))
    .map(({ 0: word, index }) => ({ start: index, end: index + word.length }));

  let reached = 0;
  const edits = [...stated, ...random]
    .sort((a, b) => a.start - b.start)
    .flatMap((span) => {
      const [start, end] = [Math.max(span.start, reached), span.end];
      reached = Math.max(reached, end);
      return start < end ? { start, end, text: "*".repeat(end - start) } : [];
    });
  // Plain words are not looked for again, or naming one as a password would hide it everywhere.
  const values = stated
    .map(({ start, end }) => text.slice(start, end))
    .filter((value) => /^(?=.*\d)\S{6,200}$/.test(value));
  const repeated = [...new Set(values)].slice(0, MAX_REPEATED);
  return createRedactor(() => repeated).text(applyEdits(text, edits).text);
}
