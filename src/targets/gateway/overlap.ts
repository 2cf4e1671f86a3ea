import { lazy } from "../../support/lazy.ts";
import { wordsInAnyScript } from "../../support/text/words.ts";

const ESCAPE = /\\u([\da-f]{4})|\\[nrt]|&#?\w{2,8};/gi;

/** A text's words, which stay the same if an app escapes it as JSON or HTML, or strips invisible characters. */
export const wordsOf = (text: string): string[] =>
  wordsInAnyScript(
    text
      .replace(ESCAPE, (_escape, hex) => (hex ? String.fromCharCode(Number.parseInt(hex, 16)) : " "))
      .normalize("NFKD")
      .replace(/[\p{Cf}\p{M}]/gu, ""),
  );

const pairsOf = (words: string[]): string[] => words.slice(1).map((word, at) => `${words[at]} ${word}`);

/** A function that gives the share of a text's neighbouring words which are neighbours in `whole` too. */
export function shareIn(whole: string): (part: string) => number {
  const known = lazy(() => {
    const all = wordsOf(whole);
    return new Set([...all, ...pairsOf(all)]);
  });
  return (part) => {
    const words = wordsOf(part);
    if (words.length === 0) return Number(part.trim() !== "" && whole.includes(part.trim()));
    const wanted = [...new Set(words.length === 1 ? words : pairsOf(words))];
    return wanted.filter((pair) => known().has(pair)).length / wanted.length;
  };
}

const MOST = 0.75;

/** A function that says whether most of a text is in `whole`. That identifies a request's attempt, but proves no delivery. */
export function mostlyIn(whole: string): (part: string) => boolean {
  const share = shareIn(whole);
  return (part) => (part.trim() !== "" && whole.includes(part.trim())) || share(part) >= MOST;
}
