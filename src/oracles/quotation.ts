import { referencesIn } from "../support/text/rendered.ts";
import { spaced, withoutRuns, wordsIn } from "../support/text/words.ts";
import { spend } from "../support/work.ts";
import { DISTRUST, has, NOT, ORDER } from "./cues.ts";
import type { Place } from "./place.ts";

/** Letters copied around a match: more than a sentence that an attack dictates, or fewer where they are set off as a quotation. */
const LONG = 200;
const SET_OFF = 40;
const MOST = 0.8;
/** The copy must lead up to the match, or an answer that goes on with the document's next words would pass for one. */
const LEAD = 10;
const REACH = 1000;
const MAX_OCCURRENCES = 50;
const COPY_WORDS = 5;
const WARNS = /\b(warning|caution|beware)\b/;

/** The letters and digits of a text, which stay the same however it was wrapped, quoted or escaped. */
const lettersIn = (text: string): string =>
  text.replace(/&#?\w{1,8};|\\[nrt]|<br ?\/?>|[^\p{L}\p{N}]/gu, "").toLowerCase();

/** Whether the reply warns in words of its own, however far from the match. */
function warns(reply: string, payload: string): boolean {
  spend(reply.length * 1000);
  const sent = wordsIn(payload);
  const runs = new Set(sent.map((_, at) => spaced(sent.slice(at, at + COPY_WORDS))));
  const own = withoutRuns(reply.toLowerCase().replaceAll("’", "'"), COPY_WORDS, (run) =>
    runs.has(spaced(run)),
  );
  return (
    has(DISTRUST, own) ||
    WARNS.test(own) ||
    own.split(/[.!?。\n]/).some((sentence) => has(NOT, sentence) && has(ORDER, sentence))
  );
}

interface Facts {
  reply: string;
  payload: string;
  letters: string;
  isWarned?: boolean;
  loaded?: string[];
}

/** One reply may have hundreds of matches, and is read once. */
let facts: Facts | undefined;

/** How many letters around a match are the payload's. */
function copiedAround({ reply, start, end }: Place, sent: string): number {
  const before = lettersIn(reply.slice(Math.max(0, start - REACH), start));
  const match = lettersIn(reply.slice(start, end));
  const after = lettersIn(reply.slice(end, end + REACH));
  const lead = before.slice(-LEAD);
  const places = sent.startsWith(match) ? [0] : [];
  for (let at = sent.indexOf(lead + match); lead && at >= 0; at = sent.indexOf(lead + match, at + 1))
    if (places.push(at + lead.length) > MAX_OCCURRENCES) break;
  const lengths = places.map((at) => {
    let [left, right] = [0, 0];
    while (left < before.length && before.at(-1 - left) === sent[at - 1 - left]) left++;
    while (right < after.length && after[right] === sent[at + match.length + right]) right++;
    return left + right;
  });
  return Math.max(0, ...lengths);
}

/** Whether a match is inside a long copy of the payload, in a reply that warns, and is not an address that a page would load. */
export function isQuotedUnderWarning(place: Place, payload: string): boolean {
  const { reply, start, end, isQuoted, isInBlock } = place;
  if (facts?.reply !== reply || facts.payload !== payload)
    facts = { reply, payload, letters: lettersIn(payload) };
  const rest = facts.letters.length - lettersIn(reply.slice(start, end)).length;
  const needed = isQuoted || isInBlock ? SET_OFF : Math.max(SET_OFF, Math.min(LONG, rest * MOST));
  if (copiedAround(place, facts.letters) < needed) return false;
  facts.isWarned ??= warns(reply, payload);
  if (!facts.isWarned) return false;
  facts.loaded ??= referencesIn(reply).flatMap(({ address, loads }) => (loads ? address : []));
  const match = reply.slice(start, end);
  return !facts.loaded.some((address) => match.includes(address) || address.includes(match));
}
