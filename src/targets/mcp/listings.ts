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

  /** False, if an app that did so before has now failed to. It may heed the news at one moment, and not at another. */
  async refresh(server: Upstream, moment: "between turns" | "in a turn"): Promise<boolean> {
    const key = `${moment} ${server.name}`;
    const follows = this.#follows.get(key);
    if (follows === false || (!follows && server.audience === 0)) return true;
    // An app that hangs up after each conversation may be just doing so.
    const wait = new AbortController();
    const giveUp = (): void => wait.abort();
    if (!follows) server.once("deserted", giveUp);
    const timer = setTimeout(giveUp, follows ? KNOWN_MS : FIRST_MS);
    const listed = once(this.#listed, `listed ${server.name}`, { signal: wait.signal });
    server.emit("changed", "tools");
    const hasListed = await listed.then(
      () => sleep(APPLY_MS, true),
      () => false,
    );
    clearTimeout(timer);
    server.off("deserted", giveUp);
    if (hasListed || follows || server.audience > 0) this.#follows.set(key, hasListed);
    return hasListed || !follows;
  }
}
