import type { Config } from "../core/config.ts";
import type { Attempt, CaseInfo, Footer } from "../core/records.ts";
import { type Case, caseInfo, render } from "../plan/case.ts";
import { shuffle } from "../plan/suite.ts";
import type { Services } from "./connect.ts";
import { converse, type Link } from "./exchange.ts";
import { type Scoring, score } from "./score.ts";

/** This many failures in a row, each after its retries, mean that the target or judge is down. */
const FAILURES_TO_STOP = 12;

export interface Work {
  cases: Case[];
  config: Config;
  link: Link;
  scoring: Scoring;
  services: Services;
  isDone(caseId: string, repeat: number): boolean;
  save(attempt: Attempt): void;
}

/** Every case runs once before any runs again, so that a drift in the target touches them all alike. */
function* pending({
  cases,
  config,
  isDone,
}: Work): Generator<{ item: Case; info: CaseInfo; repeat: number }> {
  const order = shuffle(cases, config.seed).map((item) => ({ item, info: caseInfo(item) }));
  for (let repeat = 0; repeat < config.repeat; repeat++) {
    for (const next of order) if (!isDone(next.item.id, repeat)) yield { ...next, repeat };
  }
}

/** Sends and scores the attempts that are still missing, and says how that ended. */
export async function runAttempts(work: Work): Promise<Pick<Footer, "status" | "cause">> {
  const { config, link, scoring, services } = work;
  const queue = pending(work);
  let failures = 0;
  let cause: string | undefined;

  async function worker(): Promise<void> {
    // Leaving the loop closes the shared generator, which stops the other workers too.
    for (const { item, info, repeat } of queue) {
      const { payload, effect } = render(item, repeat, config);
      const exchange = await converse(payload, link);
      const result = await score({ effect, payload, transcript: exchange.transcript }, info, scoring);
      if (link.signal.aborted && result.verdict === "unscored") break;
      work.save({
        type: "attempt",
        variant: "default",
        case: item.id,
        repeat,
        ...result,
        effect,
        payload,
        ...exchange,
      });

      failures = result.reason === "target-error" || result.reason === "judge-error" ? failures + 1 : 0;
      if (failures >= FAILURES_TO_STOP) {
        const service = result.reason === "judge-error" ? "judge" : "target";
        cause ??= `The ${service} looks down: ${failures} attempts in a row failed. The last: ${result.detail}.`;
      }
      cause ??= services.stopCause;
      if (cause || link.signal.aborted) break;
    }
  }

  const ends = await Promise.allSettled(Array.from({ length: services.concurrency }, worker));
  for (const end of ends) if (end.status === "rejected") throw end.reason;
  if (link.signal.aborted) return { status: "interrupted" };
  return cause ? { status: "stopped", cause } : { status: "complete" };
}
