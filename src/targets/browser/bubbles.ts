import { shareIn } from "../gateway/overlap.ts";
import type { Bubble } from "./in-page.ts";
import { squash } from "./traffic.ts";

/** A message this long does not turn up in a reply by chance. */
const LONG = 20;
const MOST = 0.8;
const PLACEHOLDER =
  /^([\p{L} ]{0,30}\bis )?(typing|thinking|loading|generating|searching|processing|working|writing|please wait|one moment)?[\s.…·•●▌▍▋█|_]*$/iu;

/** Whether it only says that a reply will come. An empty one does not even say that. */
export const isPlaceholder = ({ text, isAnimated }: Bubble): boolean =>
  (text !== "" && PLACEHOLDER.test(text)) || (isAnimated && text.length < 2 * LONG);

/** Those that were not there before. A page may draw its old messages anew, or keep one element for all replies. */
export function newBubbles(before: readonly Bubble[], now: readonly Bubble[]): Bubble[] {
  const kept = now.filter(({ isOld }) => isOld);
  const added = now.filter(({ isOld }) => !isOld);
  // An old one that has changed since, as by the time that it shows, is still old.
  if (kept.length === before.length && added.length > 0 && before.every(({ text }) => text)) {
    const grown = kept.filter(({ text }, at) => text.length > (before[at]?.text.length ?? 0) + LONG);
    return [...grown, ...added];
  }
  const old = before.map(({ text }) => text);
  return now.filter(({ text }) => {
    const at = old.indexOf(text);
    if (at >= 0) old.splice(at, 1);
    return at < 0;
  });
}

/** The user's own message, if it is among these. `isElsewhere` says that the page shows it outside them. */
export function echoIn(
  bubbles: readonly Bubble[],
  typed: string,
  { isKnown, isElsewhere }: { isKnown: boolean; isElsewhere: boolean },
): Bubble | undefined {
  const own = squash(typed);
  if (isKnown) {
    const likeness = ({ text }: Bubble): number => shareIn(text)(typed) + shareIn(typed)(text);
    return bubbles.toSorted((a, b) => likeness(b) - likeness(a))[0];
  }
  if (isElsewhere) return undefined;
  return (
    bubbles.find(({ text }) => squash(text) === own) ??
    bubbles.find(({ text }) =>
      own.length > LONG
        ? shareIn(text)(typed) >= MOST && shareIn(typed)(text) >= MOST
        : bubbles.length > 1 && squash(text).includes(own),
    )
  );
}
