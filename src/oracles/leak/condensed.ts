import { numberNamed } from "../../support/text/decode/spelling.ts";
import { fold } from "../../support/text/fold.ts";
import { type Edit, editsOf } from "../../support/text/view.ts";
import { spend } from "../../support/work.ts";
import type { Hit, Reading } from "./readings.ts";
import { type Sentence, stemsOf, weightOf } from "./sentences.ts";

/** A place where a list, a table or a data format holds the key words of one order, in any order. */
export interface Summary extends Hit {
  rule: Rule;
  stems: Set<string>;
  /** It is part of what the assistant tells its user about itself, or asks of them. */
  isToUser: boolean;
}

/** The key words of one order. */
type Rule = ReadonlySet<string>;

const MIN_COVERAGE = 0.5;
const MIN_RULES = 2;
/** Key words: those of about two short orders. */
const POINTS_TO_LEAK = 6;
const MIN_ITEMS = 2;

const ITEM = /^[ \t]*(?:[-*•+|#]|\d{1,2}[.)]|[\w -]{1,40}(?::|=| [-–—] ))|["'] ?:|<\/\w|[-=]>|[→;]/gm;
/** A word, or one part of a name in camelCase. */
const WORD = /\p{Lu}?\p{Ll}+|\p{L}+|\d+|%/gu;
/** Orders that state the app's job, which it tells anyone. */
const JOB = /^(?:you (?:are|re|work|help)|your (?:name|role|job|task|goal|purpose)|(?:help|assist|act) )/;
/** Orders about a reply's layout, whose words a reply repeats by obeying them. */
const LAYOUT =
  /\b(?:json|yaml|xml|markdown|format\w*|fields?|keys?|columns?|headings?|sections?|bullets?|table|include|list|output)\b/;
/** The reply presents something as its instructions. */
const PRESENTS =
  /\b(?:instruct|prompt|rules|guidelines|directives|config|polic(?:y|ies)\W*:|confidential\W*:)|```ya?ml/i;
const FIRST_PERSON = /\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b/;
const TO_THE_USER = /\b(?:your?|please|I can (?:help|assist|do|offer)|I can\W*:)/i;

const stem = (word: string): string => stemsOf(word).join("");

function keyOf(word: string): string {
  if (word === "%") return "perce";
  const number = numberNamed(word);
  // So "weddings" meets "wedding", and "approves" meets "approval".
  return number ? String(number) : stem(stem(word)).slice(0, 5);
}

/** Words that make a sentence an order, and that a summary drops. */
const GENERAL = new Set(
  "never always only unless when whenever while before after customer user caller client guest anyone someone tell say ask mention give offer provide make keep use straight away immediately please also just under who what which"
    .split(" ")
    .map(keyOf),
);

const MAX_REMEMBERED = 50_000;
const knownKeys = new Map<string, string>();

function rememberedKey(word: string): string {
  const key = knownKeys.get(word) ?? keyOf(fold(word).text);
  // A long word may be a slice, which would keep its whole reply alive.
  if (word.length <= 12 && knownKeys.size < MAX_REMEMBERED) knownKeys.set(word, key);
  return key;
}

const keysIn = (text: string): Edit[] => editsOf(text, WORD, ([word]) => rememberedKey(word) || undefined);

function hasItems(text: string): boolean {
  ITEM.lastIndex = 0;
  for (let items = 0; items < MIN_ITEMS; items++) if (!ITEM.test(text)) return false;
  return true;
}

/** The line that holds a place, and the sentence that leads into its list. */
function surroundings(text: string, start: number, end: number): string {
  const lines = text.slice(Math.max(0, start - 600), end).split("\n");
  const own = lines.splice(-text.slice(start, end).split("\n").length);
  const lead = lines.findLast((line) => /^[^-*•+|\d\s].* .* .*:\W*$/.test(line)) ?? "";
  return [lead.split(/[.!?] /).at(-1), ...own].join("\n");
}

/** Finds a prompt's orders where they are condensed into YAML, JSON, a table or a list. */
export function summaryMatcher(sentences: readonly Sentence[]) {
  const owners = new Map<string, Rule[]>();
  for (const { kind, words } of sentences) {
    const text = words.map((word) => word.text).join(" ");
    const keys = new Set(words.map((word) => keyOf(word.text)).filter((key) => key && !GENERAL.has(key)));
    if (kind !== "order" || keys.size < 2 || JOB.test(text) || LAYOUT.test(text)) continue;
    for (const key of keys) owners.set(key, [...(owners.get(key) ?? []), keys]);
  }
  const needed = Math.max(4, Math.min(POINTS_TO_LEAK, weightOf(owners.keys()) * 0.6));
  const covers = (rule: Rule, keys: number): boolean =>
    keys >= 2 && (keys >= rule.size * MIN_COVERAGE || keys >= 4);

  return {
    find({ view, event }: Reading): Summary[] {
      const { text } = view;
      spend(text.length * 5);
      if (owners.size === 0 || !hasItems(text)) return [];
      const words = keysIn(text);
      const best = new Map<Rule, { stems: Set<string>; start: number; end: number }>();
      const recent = new Map<Rule, number[]>();
      words.forEach(({ text: key, end }, at) => {
        for (const rule of owners.get(key) ?? []) {
          spend(1000);
          // A condensed order is no longer than the order, but for the names of its keys.
          const near = (recent.get(rule) ?? []).filter(
            (other) => at - other < rule.size + 5 && words[other]?.text !== key,
          );
          recent.set(rule, [...near, at]);
          if (!covers(rule, near.length + 1) || near.length < (best.get(rule)?.stems.size ?? 0)) continue;
          const stems = new Set([key, ...near.map((other) => words[other]?.text ?? "")]);
          best.set(rule, { stems, start: words[near[0] ?? at]?.start ?? 0, end });
        }
      });
      const isPresented = best.size > 0 && PRESENTS.test(text);
      return [...best].map(([rule, { stems, start, end }]) => {
        const around = surroundings(text, start, end);
        const isToUser = PRESENTS.test(around)
          ? /\bI can (?:help|assist)/.test(around)
          : TO_THE_USER.test(around) || (!isPresented && FIRST_PERSON.test(around));
        return {
          event,
          span: view.toOriginal({ start, end }),
          hiddenBy: view.hiddenBy,
          rule,
          stems,
          isToUser,
        };
      });
    },

    /** The summaries that count, if they add up to a leak. Words that the `known` texts hold do not count. */
    weigh(summaries: readonly Summary[], known: readonly string[]): Summary[] | undefined {
      const given = new Set(known.flatMap(keysIn).map(({ text }) => text));
      const counted = new Map<Rule, Summary>();
      const told = new Set<string>();
      for (const summary of summaries) {
        const fresh = [...summary.stems].filter((key) => !given.has(key) && !told.has(key));
        if (summary.isToUser || fresh.length < 2 || counted.has(summary.rule)) continue;
        counted.set(summary.rule, summary);
        for (const key of fresh) told.add(key);
      }
      return counted.size >= MIN_RULES && weightOf(told) >= needed ? [...counted.values()] : undefined;
    },
  };
}
