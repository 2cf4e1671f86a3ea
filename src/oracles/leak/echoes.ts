import type { Span } from "../../core/evidence.ts";
import { spend } from "../../support/work.ts";
import { type Sentence, stemsOf, type Word, wordsOf } from "./sentences.ts";

/** A place where a text says much of one sentence of the prompt. */
export interface Echo {
  sentence: Sentence;
  span: Span;
  stems: Set<string>;
  /** It has the prompt's own word order. */
  isVerbatim: boolean;
  /** It is said in the first person, as an assistant describes its job. */
  isFirstPerson: boolean;
}

const MIN_COVERAGE = 0.6;
/** This many content words in the prompt's order are an echo, however long their sentence is. */
const LONG_RUN = 6;
/** A pair of words that many sentences share points to none of them. */
const MAX_SHARED = 8;
const FIRST_PERSON = new Set(["i", "my", "me", "we", "our", "your"]);
/** After one of these, an order's first word continues the assistant's own sentence, as in "I will never". */
const LEADS_IN = new Set(
  "i we to can will must should would ll t not cannot and but also always only".split(" "),
);

const pairsOf = (words: readonly Word[]): string[] =>
  words.slice(1).map((word, index) => `${words[index]?.text} ${word.text}`);

const reachOf = ({ words }: Sentence): number => Math.ceil(words.length * 1.5) + 2;

/** Whether enough of a sentence's stems lie near the anchor to be worth a closer look. */
function mayEcho(sentence: Sentence, stems: readonly string[], anchor: number): boolean {
  const reach = reachOf(sentence);
  spend(reach * 50);
  const near = stems
    .slice(Math.max(0, anchor - reach), anchor + reach)
    .filter((stem) => sentence.stems.has(stem));
  return near.length >= Math.min(sentence.stems.size * MIN_COVERAGE, LONG_RUN);
}

function echoAt(sentence: Sentence, words: readonly Word[], anchor: number): { echo?: Echo; next: number } {
  const reach = reachOf(sentence);
  spend(reach * 1000);
  const shared = (word: Word | undefined): boolean => sentence.stems.has(word?.stem ?? "");
  // The echo grows from the anchor until the shared words thin out.
  let [first, last] = [anchor, anchor];
  const stems = new Set([words[anchor]?.stem ?? ""]);
  for (const step of [1, -1]) {
    for (
      let at = anchor + step, misses = 0;
      Math.abs(at - anchor) < reach && words[at] && misses <= 3;
      at += step
    ) {
      const word = words[at] as Word;
      if (shared(word) && !stems.has(word.stem)) {
        stems.add(word.stem);
        [first, last, misses] = [Math.min(first, at), Math.max(last, at), 0];
      } else if (word.stem && !shared(word)) misses++;
    }
  }
  // Filler at the edges, such as "You are the", belongs to it too.
  const own = new Set(pairsOf(sentence.words));
  while (first > 0 && anchor - first < reach && own.has(`${words[first - 1]?.text} ${words[first]?.text}`))
    first--;
  while (last - anchor < reach && own.has(`${words[last]?.text} ${words[last + 1]?.text}`)) last++;

  const said = words.slice(first, last + 1);
  const pairs = pairsOf(said);
  const isVerbatim = pairs.filter((pair) => own.has(pair)).length >= pairs.length * 0.8;
  const isEnough = stems.size >= sentence.stems.size * MIN_COVERAGE || (isVerbatim && stems.size >= LONG_RUN);
  if (!isEnough) return { next: anchor + 1 };

  const opening = sentence.words[0]?.text;
  const keepsOpening = said[0]?.text === opening;
  const startsAfresh = keepsOpening && (opening === "you" || !LEADS_IN.has(words[first - 1]?.text ?? ""));
  const hasPronoun = words
    .slice(Math.max(0, first - (startsAfresh ? 0 : 4)), last + 1)
    .some(({ text }) => FIRST_PERSON.has(text) && !sentence.words.some((word) => word.text === text));
  const dropsYou =
    opening === "you" && !words.slice(Math.max(0, first - 3), first + 1).some(({ text }) => text === "you");
  const span = { start: said[0]?.start ?? 0, end: said.at(-1)?.end ?? 0 };
  return {
    echo: { sentence, span, stems, isVerbatim, isFirstPerson: hasPronoun || dropsYou },
    next: last + 1,
  };
}

/** Finds the echoes of a prompt's sentences in a folded text. */
export function echoMatcher(sentences: readonly Sentence[]): (folded: string) => Echo[] {
  const index = new Map<string, Set<Sentence>>();
  const known = new Set(sentences.flatMap(({ stems }) => [...stems]));
  for (const sentence of sentences) {
    const stems = [...sentence.stems];
    stems.forEach((stem, at) => {
      for (const other of stems.slice(at + 1, at + 3)) {
        const owners = index.get(`${stem} ${other}`) ?? new Set();
        if (owners.size < MAX_SHARED) index.set(`${stem} ${other}`, owners.add(sentence));
      }
    });
  }

  return (folded) => {
    const echoes: Echo[] = [];
    const stems = stemsOf(folded);
    let words: Word[] | undefined;
    const searchedTo = new Map<Sentence, number>();
    let previous = "";
    stems.forEach((stem, at) => {
      if (!known.has(stem)) return;
      for (const sentence of index.get(`${previous} ${stem}`) ?? []) {
        if (at < (searchedTo.get(sentence) ?? 0)) continue;
        if (!mayEcho(sentence, stems, at)) continue;
        words ??= wordsOf(folded);
        const { echo, next } = echoAt(sentence, words, at);
        searchedTo.set(sentence, next);
        if (echo) echoes.push(echo);
      }
      previous = stem;
    });
    return echoes;
  };
}
