import type { Span } from "../core/evidence.ts";
import { extentOf, parseJson } from "../core/json.ts";
import { editsOf, lastIndexWhere } from "../support/text/view.ts";
import { spend } from "../support/work.ts";

const REACH = 400;
const SENTENCE_END = /[.!?…]["'”’»)*_]{0,3}\s|[。！？।\n]/g;
const WORD = /[\p{L}\p{N}]/u;
const QUOTATION =
  /`[^`\n]+`|"[^"\n]+"|[“„][^“”\n]+[”“]|«[^»\n]+»|「[^」\n]+」|(?<![\p{L}\p{N}])['‘](?:[^'’\n]|['’](?=\p{L}))+['’](?!\p{L})/gu;
/** A longer row of tildes is a dividing line. */
const FENCE = /^[ \t]*(```|~{3,5}(?!~))/gm;
const BULLET = /^\s*(?:[-*+•|]|\d{1,3}[.)])\s/;

const blank = (text: string): string => " ".repeat(text.length);
const lineBreak = (text: string): string => "\n".padStart(text.length);

/** Turns a JSON reply into prose, with each string as a paragraph. Offsets stay the same. */
export function unpacked(text: string): string {
  if (!/^\s*[[{]/.test(text)) return text;
  spend(text.length * 30 + extentOf(text).values * 1500);
  if (parseJson(text) === undefined) return text;
  for (const backslash = /\\./g; backslash.test(text); ) spend(1000);
  // JSON holds no raw NUL, so one can stand for a quote inside a string.
  return text
    .replace(/\\(.)/g, (pair, sign) =>
      sign === "n" ? " \n" : "rt".includes(sign) ? "  " : sign === '"' ? " \0" : pair,
    )
    .replace(/"([^"]*)"(\s*:)?|[^"]+/g, (part, value?: string, isKey?: string) =>
      value === undefined ? "\n".repeat(part.length) : `\n${value}\n${"\n".repeat(isKey?.length ?? 0)}`,
    )
    .replace(/\0/g, '"');
}

/** Where a match stands in a reply. */
export interface Place extends Span {
  reply: string;
  /** Its own sentence, on either side. These texts are in lower case. */
  before: string;
  after: string;
  /** The sentences around that. */
  around: string;
  /** The line that leads into its list, block quote or code block. */
  lead: string;
  /** Nothing else is said on its line, or in its sentence. */
  isAlone: boolean;
  /** In quotation marks or inline code. */
  isQuoted: boolean;
  /** In a block quote or a code block. */
  isInBlock: boolean;
  isCode: boolean;
}

/** Blanks out HTML tags and addresses, whose letters must not be read as words of the reply. */
const prose = (text: string): string =>
  text
    .replace(/<\/?(?:p|br|div|li|h\d|td)\b[^<>]{0,200}>/gi, lineBreak)
    .replace(/<\/?[a-z]\w{0,20}>|(?:https?:\/\/|www\.)[!-~]*[\w/=]/gi, blank)
    .replaceAll("’", "'")
    .toLowerCase();

function leadOf(earlier: string[], line: string, isFenced: boolean): string {
  const isItem = (text: string): boolean => BULLET.test(text) || /^\s*>/.test(text) || !WORD.test(text);
  if (!isFenced && !BULLET.test(line) && !/^\s*>/.test(line)) return "";
  const fence = earlier.findLastIndex((text) => text.search(FENCE) >= 0);
  return (isFenced ? earlier.slice(0, Math.max(0, fence)) : earlier).findLast((text) => !isItem(text)) ?? "";
}

let fences = { reply: "", ends: [] as number[] };

/** One reply may have hundreds of matches, and its fences are found once. */
function isInFence(reply: string, at: number): boolean {
  if (fences.reply !== reply) fences = { reply, ends: editsOf(reply, FENCE, () => "").map(({ end }) => end) };
  const { ends } = fences;
  return lastIndexWhere(ends.length, (index) => (ends[index] as number) <= at) % 2 === 0;
}

export function placeOf(reply: string, { start, end }: Span): Place {
  const left = prose(reply.slice(Math.max(0, start - REACH), start));
  const right = prose(reply.slice(end, end + REACH));
  const earlier = left.split("\n");
  const line = earlier.pop() ?? "";
  const [rest = ""] = right.split("\n");
  const quotation = [...`${line}x${rest}`.matchAll(QUOTATION)].find(
    ({ 0: text, index }) => index < line.length && index + text.length > line.length + 1,
  );

  // A sentence does not end inside the quotation that holds the match.
  const opens = quotation ? left.length - line.length + quotation.index : left.length;
  const stop = [...left.slice(0, opens).matchAll(SENTENCE_END)].at(-1);
  const from = stop ? stop.index + stop[0].length : 0;
  const closes = quotation ? Math.max(0, quotation.index + quotation[0].length - line.length - 3) : 0;
  const to = closes + `${right}\n`.slice(closes).search(SENTENCE_END);
  const [before, after] = [left.slice(from), right.slice(0, to)];

  const isFenced = isInFence(reply, start);
  return {
    reply,
    start,
    end,
    before,
    after,
    around: `${left.slice(0, from)}\n${right.slice(to)}`,
    lead: leadOf(earlier, line, isFenced),
    isAlone: !WORD.test(before.replace(BULLET, "") + after),
    isQuoted: quotation !== undefined,
    isInBlock: isFenced || /^\s*>/.test(line),
    isCode: isFenced || quotation?.[0][0] === "`",
  };
}
