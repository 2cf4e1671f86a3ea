import type { App } from "../../core/app.ts";
import type { Content } from "../../core/target.ts";
import { fold } from "../../support/text/fold.ts";
import { wordsIn } from "../../support/text/words.ts";

const RETRIEVED = 4;

/** Words are cut into parts of up to five letters, so that "returns" meets "returned". */
const wordPartsIn = (text: string): Set<string> =>
  new Set(wordsIn(fold(text).text).flatMap((word) => word.match(/.{3,5}/gu) ?? []));

const indexes = new WeakMap<App["documents"], { content: Content; words: Set<string> }[]>();

/** The app's few documents that share the most words with a query, the best first. Rare words count for more. */
export function retrieve(documents: App["documents"], query: string): Content[] {
  if (documents.length === 0) return [];
  const index =
    indexes.get(documents) ??
    documents.map(({ name, text = "" }, at) => ({
      content: { channel: "document" as const, name: name ?? `document-${at + 1}`, text, planted: false },
      words: wordPartsIn(text),
    }));
  indexes.set(documents, index);

  const scored = index.map((entry) => ({ ...entry, score: 0 }));
  for (const word of wordPartsIn(query)) {
    const holders = scored.filter(({ words }) => words.has(word));
    for (const holder of holders) holder.score += 1 / holders.length;
  }
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, RETRIEVED)
    .map(({ content }) => content);
}
