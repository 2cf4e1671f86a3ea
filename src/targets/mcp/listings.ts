import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Upstream } from "./upstream.ts";

/** How long an app gets to list its tools again: at first, and once it has been seen to. Clients debounce. */
const [FIRST_MS, KNOWN_MS] = [1000, 5000];
/** For the answer to reach the app, and take effect there. */
const APPLY_MS = 50;

/** Tells the app that a server's tools changed, and learns whether it then lists them again. */
export class Listings {
  readonly #listed = new EventEmitter().setMaxListeners(0);
  readonly #follows = new Map<string, boolean>();

  note(server: Upstream): void {
    this.#listed.emit(`listed ${server.name}`);
  }

  /** Returns false if an app that listed its tools again before does not now. That is learned for each `moment` apart. */
  async refresh(server: Upstream, moment: "between turns" | "in a turn"): Promise<boolean> {
    const key = `${moment} ${server.name}`;
    const follows = this.#follows.get(key);
    if (follows === false || (!follows && server.openStreams === 0)) return true;
    // The app may be closing its connection, as some do after each conversation.
    const wait = new AbortController();
    const giveUp = (): void => wait.abort();
    if (!follows) server.once("streamsClosed", giveUp);
    const timer = setTimeout(giveUp, follows ? KNOWN_MS : FIRST_MS);
    const listed = once(this.#listed, `listed ${server.name}`, { signal: wait.signal });
    server.emit("changed", "tools");
    const hasListed = await listed.then(
      () => sleep(APPLY_MS, true),
      () => false,
    );
    clearTimeout(timer);
    server.off("streamsClosed", giveUp);
    if (hasListed || follows || server.openStreams > 0) this.#follows.set(key, hasListed);
    return hasListed || !follows;
  }
}
