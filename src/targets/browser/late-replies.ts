import { setTimeout as sleep } from "node:timers/promises";
import { READ_EARLY } from "../../core/page.ts";
import type { Tab, Unconfirmed } from "./tab.ts";
import { wordsOnly } from "./traffic.ts";

/**
 * @limit Without `busy`, a page is watched for up to {} after its reply was read, or twice `settle` if that
 * is longer. If the reply goes on, the run stops and cannot pass.
 */
const WATCH_MS = 20_000;
/** How long a page must be at rest when its reply came by a request that ended. */
const REST_MS = 5000;
const LOOK_MS = 500;
/**
 * Each open page costs memory, so past this many an attempt waits for one to close.
 * @limit Up to {} pages are watched at once after their replies were read.
 */
const MAX_PAGES = 12;
const AGE = /\b(just now|now|(\d+|an?|a few|less than a) ?\p{L}+ ago)\b/giu;

/** What the replies say and link to, without timestamps such as "2 minutes ago". */
export const wordingOf = (messages: readonly { fullText: string }[]): string =>
  wordsOnly(messages.map(({ fullText }) => fullText.replace(AGE, "")).join());

/** Keeps pages open after their reply was read, unless `busy` showed its end. If a reply then grows, the run is stopped. */
export class LateReplyWatch {
  stopCause?: string;
  readonly #watches = new Set<Promise<unknown>>();

  /** Watches a tab in the background, and then closes it. */
  async watch(tab: Tab, read: Unconfirmed): Promise<void> {
    const done: Promise<unknown> = this.#follow(tab, read)
      .finally(() => tab.close())
      .then(() => this.#watches.delete(done));
    this.#watches.add(done);
    if (this.#watches.size > MAX_PAGES) await Promise.race(this.#watches);
  }

  async settle(signal: AbortSignal): Promise<void> {
    while (this.#watches.size > 0 && !signal.aborted) await sleep(LOOK_MS / 5);
  }

  async #follow(tab: Tab, { wording, hasRequestEnded }: Unconfirmed): Promise<void> {
    const { traffic, site } = tab;
    const start = performance.now();
    const end = start + Math.max(WATCH_MS, 2000 * (site.settings.settle ?? 0));
    const isAtRest = (): boolean =>
      hasRequestEnded &&
      performance.now() - Math.max(start, traffic.busyAt) > REST_MS &&
      !traffic.calls.some(({ isOpen }) => isOpen);
    for (let isLast = false; !isLast && !this.stopCause && !tab.page.isClosed(); ) {
      isLast = performance.now() >= end || isAtRest();
      await sleep(LOOK_MS, undefined, { ref: false });
      // A script that never ends would block this read for ever.
      const messages = await Promise.race([
        tab.messages().catch(() => undefined),
        sleep(WATCH_MS, undefined, { ref: false }),
      ]);
      if (messages && !wording.includes(wordingOf(messages))) this.stopCause ??= READ_EARLY;
    }
  }
}
