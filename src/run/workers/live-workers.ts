import { count } from "../../core/words.ts";
import type { Emit } from "../events.ts";
import { SILENT_MS } from "./protocol.ts";

const HINT_AFTER_MS = 2000;
const HOW = "Start one with this run's config and flags: injectest worker --queue URL";

/** Which workers are alive, by when the coordinator last heard from each. */
export class LiveWorkers {
  readonly #workers = new Map<string, { concurrency: number; heardAt: number }>();
  #emptySince?: number;
  #isHinted = false;
  readonly #emit: Emit;
  readonly #waitS: number;

  constructor(emit: Emit, waitS: number) {
    this.#emit = emit;
    this.#waitS = waitS;
  }

  /** How many attempts they can have in flight together. */
  get capacity(): number {
    return [...this.#workers.values()].reduce((sum, { concurrency }) => sum + concurrency, 0);
  }

  heard(worker: string, concurrency: number): void {
    const isNew = !this.#workers.has(worker);
    this.#workers.set(worker, { concurrency, heardAt: performance.now() });
    this.#emptySince = undefined;
    this.#isHinted = false;
    if (isNew) this.#tell("A worker joined.");
  }

  /** Drops the silent ones. Says why to stop, once there has been none for too long. */
  check(): string | undefined {
    const now = performance.now();
    for (const [worker, { heardAt }] of this.#workers) {
      if (now - heardAt < SILENT_MS) continue;
      this.#workers.delete(worker);
      this.#tell("A worker is gone, and its attempts go back to the queue.");
    }
    if (this.#workers.size > 0) return undefined;
    this.#emptySince ??= now;
    const emptyMs = now - this.#emptySince;
    if (emptyMs >= this.#waitS * 1000) return `No worker was there for ${this.#waitS} s. ${HOW}`;
    if (emptyMs >= HINT_AFTER_MS && !this.#isHinted) {
      this.#isHinted = true;
      this.#emit({ type: "note", text: `Waiting up to ${this.#waitS} s for a worker. ${HOW}` });
    }
    return undefined;
  }

  #tell(news: string): void {
    const text = `${news} Now ${count(this.#workers.size, "worker")}, ${this.capacity} at once.`;
    this.#emit({ type: "note", text });
  }
}
