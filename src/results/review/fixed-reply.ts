import { holds } from "../../core/receipt.ts";
import type { Exchange } from "../../core/records.ts";
import { type Reply, repliesOf, usableRepliesOf } from "./reply.ts";
import { isSame } from "./reply-shape.ts";

/** Notices when every request of a run, clean or attacked, draws the same reply. */
export class FixedReply {
  #only?: Reply;

  constructor(preflight: readonly Exchange[]) {
    this.#only = preflight[0] && repliesOf(preflight[0])[0];
    for (const exchange of preflight) this.hear(exchange);
  }

  /** The one reply that everything has drawn so far, if that is so. */
  get text(): string | undefined {
    return this.#only?.text;
  }

  hear(exchange: Pick<Exchange, "transcript" | "receipts">): void {
    const only = this.#only;
    if (!only) return;
    const isOther = usableRepliesOf(exchange).some(({ whole }) => !isSame(whole, only.whole));
    if (isOther || holds(exchange.receipts, "model-wrote")) this.#only = undefined;
  }
}
