const WORD = /[\p{L}\p{N}]+/gu;
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
/** One character of a script that puts no spaces between its words. */
export const UNSPACED_CHARACTER: RegExp = new RegExp(`[${UNSPACED}]`, "u");
const WORD_OR_CHARACTER = new RegExp(`[${UNSPACED}]|[[\\p{L}\\p{M}\\p{N}]--[${UNSPACED}]]+`, "gv");

/** The runs of letters and digits in a text, in lower case. */
export const wordsIn = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];

/** The same for any script: a word keeps its combining marks, and in a script without spaces each character is a word. */
export const wordsInAnyScript = (text: string): string[] => text.toLowerCase().match(WORD_OR_CHARACTER) ?? [];

/** Joins words with a space on each side, so that `includes` finds only whole words. */
export const spaced = (words: readonly string[]): string => ` ${words.join(" ")} `;

/** A text without the words that are part of a run of `length` words for which `isCopied` holds. At its end, runs are shorter. */
export function withoutRuns(
  text: string,
  length: number,
  isCopied: (run: string[]) => boolean,
  inAnyScript = false,
): string {
  const words = inAnyScript ? wordsInAnyScript(text) : wordsIn(text);
  let [at, copiedUntil] = [0, 0];
  return text.replace(inAnyScript ? WORD_OR_CHARACTER : WORD, (word) => {
    if (isCopied(words.slice(at, at + length))) copiedUntil = at + length;
    return at++ < copiedUntil ? "" : word;
  });
}
