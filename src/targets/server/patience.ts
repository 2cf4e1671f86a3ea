import type { DirectCall } from "../../core/server.ts";

/**
 * @limit Once a tool's crashes and hangs have cost {}, probes like those that failed are unscored without
 * being sent.
 */
const ALIKE_MS = 15_000;
/** @limit Once a tool's crashes and hangs have cost {}, all its probes are unscored without being sent. */
const ALL_MS = 45_000;
/**
 * @limit After a tool has hung once, a probe gets a tenth of the timeout, but at least {}, and five times
 * what the tool's ordinary call took.
 */
const SHORTEST_WAIT_MS = 3000;

/** Keeps a tool that hangs or crashes on many probes from costing minutes. */
export class Patience {
  readonly #timeoutMs: number;
  readonly #lostMs = new Map<string, number>();
  readonly #failed = new Set<string>();
  #hasHung = false;

  constructor(timeoutS: number) {
    this.#timeoutMs = timeoutS * 1000;
  }

  /** The first hang gets the whole timeout. After it, a probe gets a few times as long as its clean call took. */
  limitFor({ tool: { cleanMs = 0, failure } }: DirectCall): number | undefined {
    const short = Math.max(SHORTEST_WAIT_MS, this.#timeoutMs / 10, 5 * cleanMs);
    return (this.#hasHung || failure !== undefined) && short < this.#timeoutMs ? short : undefined;
  }

  isSpent({ tool: { name }, group }: DirectCall): boolean {
    return (this.#lostMs.get(name) ?? 0) > (this.#failed.has(`${name} ${group}`) ? ALIKE_MS : ALL_MS);
  }

  /** `ms` is how long the call took that gave no result. */
  noteFailure({ tool: { name }, group }: DirectCall, ms: number): void {
    const isFirstHang = !this.#hasHung && ms >= this.#timeoutMs;
    this.#hasHung ||= isFirstHang;
    this.#failed.add(`${name} ${group}`);
    if (!isFirstHang) this.#lostMs.set(name, (this.#lostMs.get(name) ?? 0) + ms);
  }
}
