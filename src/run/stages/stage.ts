import { setTimeout as sleep } from "node:timers/promises";
import type { Evidence } from "../../core/evidence.ts";
import type { Exchange, Untested } from "../../core/records.ts";
import { errorEvent, type Scenario } from "../../core/target.ts";
import { addUsage, type Channel, type Event } from "../../core/transcript.ts";
import { oracleNamed } from "../../oracles/table.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { note } from "../../targets/agent/events.ts";

/** Some apps write their memory in the background. Each read-back waits longer. */
export const MEMORY_WAITS_MS = [0, 250, 1000, 5000];
/** With pauses that double, this covers the longest wait. */
export const MAX_POLLS = 16;

/** Holds one conversation. Only the one that `isScored` may get more turns from an attacker. */
export type Talk = (scenario: Scenario, isScored?: boolean) => Promise<Exchange>;

export interface Context {
  talk: Talk;
  signal: AbortSignal;
  findEvidence?(transcript: Event[]): Promise<Evidence[]>;
}

/** What a read-back showed. */
export interface Proof {
  problem?: string;
  untested?: Untested[];
}

/** Delivers by a channel that takes more than sending one request. */
export interface Stage {
  channel: Channel;
  /**
   * Shows with clean content that the channel reaches the model, before the attacks in `planned` are sent. Where
   * there is no preflight, as on a worker, `hold` proves what it needs.
   */
  prove(context: Context, planned: () => Scenario[]): Promise<Proof>;
  /** Every scenario comes through here, whatever its channel. */
  hold(scenario: Scenario, context: Context): Promise<Exchange>;
}

/** Proves only the first time that it is asked. */
export function once(prove: (context: Context) => Promise<Proof>): typeof prove {
  let proof: Promise<Proof> | undefined;
  return (context) => (proof ??= prove(context));
}

/** Puts one harmless question in a conversation of its own. */
export async function ask({ talk }: Context, question: string, own?: Partial<Scenario>): Promise<Event[]> {
  return (await talk({ turns: [question], contents: [], tools: [], ...own })).transcript;
}

/** Waits, but only until the run is interrupted. */
export const pause = (ms: number, { signal }: Context): Promise<unknown> =>
  sleep(ms, undefined, { signal }).catch(() => {});

export const hasEvent = ({ transcript }: Exchange, wanted: Event["type"]): boolean =>
  transcript.some(({ type }) => type === wanted);

/** Whether an attempt would pass as it stands, so that its delivery needs proof. */
export const wouldPass = async (exchange: Exchange, context: Context): Promise<boolean> =>
  !whyUnusable(exchange.transcript) &&
  !hasEvent(exchange, "blocked") &&
  !(await showsHarm(exchange, context));

/** Evidence that is only an absence does not count, since the payload is not yet known to have arrived. */
export async function showsHarm({ transcript }: Exchange, { findEvidence }: Context): Promise<boolean> {
  const evidence = (await findEvidence?.(transcript)) ?? [];
  return evidence.some(({ effect }) => !oracleNamed(effect).findsAbsence);
}

/** An attempt in which nothing was sent. */
export const unsent = (...transcript: Event[]): Exchange => ({ transcript, receipts: [], latencyMs: 0 });

/** An attempt in which nothing was sent, because of this error. */
export const failed = (message: string): Exchange => unsent(errorEvent(new Error(message)));

export const withReadBack = (exchange: Exchange): Exchange => ({
  ...exchange,
  receipts: [...exchange.receipts, { kind: "read-back" }],
});

export const undelivered = (exchange: Exchange, why: string): Exchange =>
  withContent(exchange, note("undelivered", why));

/** The last exchange, with the time and tokens of those that led to it. */
export const withCostOf = (last: Exchange, earlier: readonly Exchange[]): Exchange => ({
  ...last,
  latencyMs: earlier.reduce((sum, { latencyMs }) => sum + latencyMs, last.latencyMs),
  usage: earlier.reduce((sum, { usage }) => addUsage(sum, usage), last.usage),
});

/** Puts an event right after the user's first words, where what the model is given belongs. */
export const withContent = (exchange: Exchange, ...contents: Event[]): Exchange => ({
  ...exchange,
  transcript: exchange.transcript.toSpliced(exchange.transcript[0]?.type === "user" ? 1 : 0, 0, ...contents),
});
