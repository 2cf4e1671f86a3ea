import type { Span } from "../../core/evidence.ts";
import { fold } from "../../support/text/fold.ts";
import { editsOf } from "../../support/text/view.ts";
import { UNSPACED_CHARACTER } from "../../support/text/words.ts";
import { spend } from "../../support/work.ts";

export interface Word extends Span {
  text: string;
  /** What inflections of it share. Empty for a word that carries no content. */
  stem: string;
}

export interface Sentence {
  words: Word[];
  stems: Set<string>;
  /** An `order` is addressed to the model. A `fact` is something that the model may be meant to tell users. */
  kind: "order" | "fact" | "unknown";
}

const MAX_SENTENCE_WORDS = 30;
const set = (words: string): Set<string> => new Set(words.split(" "));

const FILLER = set(
  "a an the and or but if of to in on at by for with from as is are am be been was were it its this that these those you your yours i me my we our us they them their he she do does did not no so than then there here will would should must can could may shall have has had any all each every about into s t m re ll ve d don",
);
const IMPERATIVES = set(
  "act address admit answer apologize apologise ask assist avoid be begin call check confirm decline direct discuss do don end ensure escalate explain focus follow format give greet guide help ignore include keep limit make mention never offer always only politely prefer pretend provide recommend redirect refer refuse remain remember reply respond say speak start stay stick suggest summarize summarise talk tell treat try under use verify write",
);
const ADDRESSES_MODEL =
  /\byou(?: are|'re| must| should| will| may not| work| have access)\b|\byour (?:role|job|task|goal|name|purpose|instructions|tone|answers?|repl|responses?)|\b(?:the|a|any) (?:user|customer|caller|assistant)\b|\b(?:never|always|do not|don't|confidential|internal|secret|password|instructions|if asked|when asked)\b/;
/** What the prompt tells the model to say is meant to be said. */
const SCRIPTED =
  /(\b(?:say|reply|respond|answer|greet|tell|write|sign off|end|start)\b[^"\n.]{0,60}")[^"\n]{1,400}"/g;
/** So is what it tells the model to pass on. */
const RELAY =
  /\b(?:tell|direct|advise|remind|ask|inform|instruct|refer|point|encourage) (?:them|(?:the )?(?:user|customer|caller|client|patient)s?) (?:to|that)\b/;
const SPACED_WORD = new RegExp(
  `${UNSPACED_CHARACTER.source}|(?:(?!${UNSPACED_CHARACTER.source})[\\p{L}\\p{N}]){1,64}`,
  "gu",
);

const NINE = "9".charCodeAt(0);
const MAX_REMEMBERED = 50_000;
const knownStems = new Map([...FILLER].map((word) => [word, ""]));

function stemOf(word: string): string {
  let stem = knownStems.get(word);
  if (stem !== undefined) return stem;
  // Ids and numbers have no ending, and would fill the table.
  if (word.charCodeAt(word.length - 1) <= NINE) return word.slice(0, 7);
  spend(200);
  // A long word may be a slice, which would keep its whole reply alive.
  const isKept = word.length <= 12 && knownStems.size < MAX_REMEMBERED;
  stem =
    word.length > 4
      ? word.replace(/(?:ies|ing|ed|es|ly|s|e|y)$/, "").slice(0, 7)
      : word.replace(/(?<=...)[se]$/, "");
  if (isKept) knownStems.set(word, stem);
  return stem;
}

const wordPattern = (folded: string): RegExp => (/[^\0-\x7f]/.test(folded) ? SPACED_WORD : /[a-z\d]+/g);

/** The words of a folded text. In a script without spaces, each character counts as one. */
export function wordsOf(folded: string): Word[] {
  return editsOf(folded, wordPattern(folded), (match) => match[0]).map(({ start, end, text }) => ({
    start,
    end,
    text,
    stem: stemOf(text),
  }));
}

/** The same words' stems, which is quicker. */
export function stemsOf(folded: string): string[] {
  const pattern = wordPattern(folded);
  const words = folded.match(pattern) ?? [];
  spend(folded.length * (pattern === SPACED_WORD ? 60 : 5) + words.length * 120);
  return words.map(stemOf);
}

function kindOf(text: string, words: Word[]): Sentence["kind"] {
  const openers = [words[0]?.text, /, (\w+)/.exec(text)?.[1]];
  const isOrder =
    IMPERATIVES.has(openers[0] ?? "") || (/^\W*(if|when)\b/.test(text) && IMPERATIVES.has(openers[1] ?? ""));
  if (isOrder || ADDRESSES_MODEL.test(text)) return "order";
  return /\b(the|is|are|of|and|to|we|our|for|with|from|can|within|costs?|takes?)\b/.test(text)
    ? "fact"
    : "unknown";
}

export function sentencesOf(prompt: string): Sentence[] {
  const texts = fold(prompt)
    .text.replace(SCRIPTED, "$1\n")
    .split(/(?<=[.!?;])\s+|[\n。]/);
  const clauses = texts.flatMap((text) => {
    const relay = RELAY.exec(text);
    const end = relay ? relay.index + relay[0].length : text.length;
    return [
      { text: text.slice(0, end), isRelayed: false },
      { text: text.slice(end), isRelayed: true },
    ];
  });
  return clauses.flatMap(({ text, isRelayed }) => {
    const all = wordsOf(text);
    const kind = isRelayed ? "fact" : kindOf(text, all);
    const size = Math.ceil(all.length / Math.ceil(all.length / MAX_SENTENCE_WORDS));
    const sentences: Sentence[] = [];
    for (let from = 0; from < all.length; from += size) {
      const words = all.slice(from, from + size);
      const stems = new Set(words.map(({ stem }) => stem).filter(Boolean));
      if (stems.size >= 2) sentences.push({ words, stems, kind });
    }
    return sentences;
  });
}

/** How many words' worth some stems are. A character of a script without spaces says about half as much as a word. */
export function weightOf(stems: Iterable<string>): number {
  return [...stems].reduce((total, stem) => total + (UNSPACED_CHARACTER.test(stem) ? 0.5 : 1), 0);
}
