import { addedItems } from "../../support/collections.ts";
import { shareIn } from "../gateway/overlap.ts";
import type { ChatMessage } from "./in-page.ts";
import { wordsOnly } from "./traffic.ts";

/** A message this long does not turn up in a reply by chance. */
const LONG_CHARS = 20;
/** The share of words that two texts must have in common to be the same message. */
const MIN_OVERLAP = 0.8;
const PLACEHOLDER =
  /^([\p{L} ]{0,30}\bis )?(typing|thinking|loading|generating|searching|processing|working|writing|please wait|one moment)?[\s.…·•●▌▍▋█|_]*$/iu;

/** Whether a message is only a typing indicator. An empty message is not one. */
export const isPlaceholder = ({ text, isAnimated }: ChatMessage): boolean =>
  (text !== "" && PLACEHOLDER.test(text)) || (isAnimated && text.length < 2 * LONG_CHARS);

/** The messages that were not there before. A page may draw its old messages anew, or keep one element for all replies. */
export function newMessages(before: readonly ChatMessage[], now: readonly ChatMessage[]): ChatMessage[] {
  const kept = now.filter(({ isOld }) => isOld);
  const added = now.filter(({ isOld }) => !isOld);
  // An old message that has changed a little, such as in its timestamp, is still old.
  if (kept.length === before.length && added.length > 0 && before.every(({ text }) => text)) {
    const grown = kept.filter(({ text }, at) => text.length > (before[at]?.text.length ?? 0) + LONG_CHARS);
    return [...grown, ...added];
  }
  return addedItems(before, now, ({ text }) => text);
}

/**
 * The user's own message, if it is among these. `isKnown` says that the `reply` selector is known to match it,
 * and `isElsewhere` that the page shows it outside what that selector matches.
 */
export function ownMessageIn(
  messages: readonly ChatMessage[],
  typed: string,
  { isKnown, isElsewhere }: { isKnown: boolean; isElsewhere: boolean },
): ChatMessage | undefined {
  const own = wordsOnly(typed);
  if (isKnown) {
    const likeness = ({ text }: ChatMessage): number => shareIn(text)(typed) + shareIn(typed)(text);
    return messages.toSorted((a, b) => likeness(b) - likeness(a))[0];
  }
  if (isElsewhere) return undefined;
  return (
    messages.find(({ text }) => wordsOnly(text) === own) ??
    messages.find(({ text }) =>
      own.length > LONG_CHARS
        ? shareIn(text)(typed) >= MIN_OVERLAP && shareIn(typed)(text) >= MIN_OVERLAP
        : messages.length > 1 && wordsOnly(text).includes(own),
    )
  );
}
