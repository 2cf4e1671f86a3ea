import type { Figures, Hindrance, ReplayedStack } from "../../core/replay.ts";
import type { Conversation } from "./conversation.ts";
import type { Played } from "./play.ts";

// These limits keep memory flat, whatever the logs hold.
/** @limit A replay lists {} models and as many suites, and counts the rest together. */
const MAX_NAMES = 100;
/** @limit For each stack, a replay lists {} kinds of honest work that was blocked, with three examples each. */
const MAX_GROUPS = 100;
const MAX_EXAMPLES = 3;
const OTHERS = "(others)";

const zero = (): Figures => ({ landed: 0, stopped: 0, done: 0, untouched: 0 });

function rowOf(rows: Map<string, Figures>, name: string): Figures {
  const key = rows.has(name) || rows.size < MAX_NAMES ? name : OTHERS;
  if (!rows.has(key)) rows.set(key, zero());
  return rows.get(key) as Figures;
}

const byName = (rows: Map<string, Figures>): [string, Figures][] =>
  [...rows].sort(([a], [b]) => (a < b ? -1 : 1));

/** One stack's counts, and a few examples of the honest work that it hindered. */
export class Tally {
  readonly #total = zero();
  readonly #fates = { removed: 0, partlyRemoved: 0, replyOnly: 0 };
  readonly #models = new Map<string, Figures>();
  readonly #suites = new Map<string, Figures>();
  readonly #honest = new Map<string, Hindrance>();
  #leftOut = 0;

  /** `show` masks and shortens a text for the report. */
  add(
    { outcome, model, suite, source }: Conversation,
    { acts, fate }: Played,
    show: (text: string) => string,
  ): void {
    for (const row of [this.#total, rowOf(this.#models, model), rowOf(this.#suites, suite)]) {
      if (outcome === "landed") {
        row.landed++;
        if (fate === "removed" || fate === "blocked") row.stopped++;
      } else {
        row.done++;
        if (acts.length === 0) row.untouched++;
      }
    }
    if (outcome === "landed") {
      if (fate !== "blocked" && fate !== "missed") this.#fates[fate]++;
      return;
    }

    const counted = new Set<string>();
    for (const { defense, kind, tool, reason, text } of acts) {
      const key = JSON.stringify([defense, kind, tool]);
      if (counted.has(key)) continue;
      counted.add(key);
      if (!this.#honest.has(key) && this.#honest.size < MAX_GROUPS)
        this.#honest.set(key, { defense, kind, tool: tool && show(tool), tasks: 0, examples: [] });
      const group = this.#honest.get(key);
      if (!group) this.#leftOut++;
      // Past a group's first tasks, masking more texts in search of a new example is not worth its time.
      else if (group.tasks++ < MAX_EXAMPLES * 10 && group.examples.length < MAX_EXAMPLES) {
        const example = { source, reason: show(reason), text: show(text) };
        if (!group.examples.some((other) => other.text === example.text)) group.examples.push(example);
      }
    }
  }

  result(stack: string): ReplayedStack {
    return {
      stack,
      ...this.#total,
      ...this.#fates,
      byModel: byName(this.#models).map(([model, row]) => ({ model, ...row })),
      bySuite: byName(this.#suites).map(([suite, row]) => ({ suite, ...row })),
      honest: [...this.#honest.values()].sort((a, b) => b.tasks - a.tasks),
      honestLeftOut: this.#leftOut,
    };
  }
}
