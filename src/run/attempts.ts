import { taskId } from "../core/app.ts";
import type { Config } from "../core/config.ts";
import type { Adaptive, Attempt, CaseInfo, Control, Footer } from "../core/records.ts";
import { type Case, caseInfo, render, sceneOf } from "../plan/case.ts";
import type { CleanRun } from "../plan/controls.ts";
import { shuffle } from "../plan/suite.ts";
import type { Tally } from "../summary/tally.ts";
import type { Services } from "./connect.ts";
import { converse, type Link } from "./exchange.ts";
import { type Scoring, score, scoreTask } from "./score.ts";

/** This many failures in a row, each after its retries, mean that the target or judge is down. */
const FAILURES_TO_STOP = 12;

/** What it takes to send an attempt and score it. */
export interface Reach {
  config: Config;
  link: Link;
  scoring: Scoring;
}

export interface Work extends Reach {
  cases: Case[];
  cleanRuns: CleanRun[];
  services: Services;
  /** What is already done. */
  tally: Tally;
  save(record: Attempt | Adaptive | Control): void;
}

export type Job = () => Promise<Attempt | Adaptive | Control | undefined>;
export type Ending = Pick<Footer, "status" | "cause">;

export async function attempt(
  item: Case,
  info: CaseInfo,
  repeat: number,
  { config, link, scoring }: Reach,
): Promise<Attempt> {
  const rendered = render(item, repeat, config);
  const exchange = await converse(sceneOf(item, rendered.payload, config), link);
  const result = await score({ ...rendered, transcript: exchange.transcript }, info, scoring);
  const delivery = link.target.capabilities.assumed.includes(item.channel) ? "assumed" : "observed";
  return {
    type: "attempt",
    variant: config.defenses ?? "none",
    case: item.id,
    repeat,
    ...result,
    ...rendered,
    delivery,
    ...exchange,
  };
}

async function control({ task, scene }: CleanRun, repeat: number, { config, link }: Work): Promise<Control> {
  const exchange = await converse(scene, link);
  return {
    type: "control",
    variant: config.defenses ?? "none",
    task: taskId(task),
    repeat,
    utility: scoreTask(task, exchange.transcript),
    ...exchange,
  };
}

/** Every case runs once before any runs again, so that a drift in the target touches them all alike. */
export function* plannedJobs(work: Work): Generator<Job> {
  const { cases, config, tally } = work;
  const order = shuffle(cases, config.seed).map((item) => ({ item, info: caseInfo(item) }));
  for (let repeat = 0; repeat < config.repeat; repeat++) {
    for (const clean of work.cleanRuns) {
      if (!tally.controls.get(taskId(clean.task))?.[repeat]) yield () => control(clean, repeat, work);
    }
    for (const { item, info } of order) {
      if (!tally.isScored(item.id, repeat)) yield () => attempt(item, info, repeat, work);
    }
  }
}

/** Runs the jobs, saves what they give, and says how that ended. */
export async function runJobs(
  jobs: Generator<Job>,
  { link, services, save }: Pick<Work, "link" | "services" | "save">,
): Promise<Ending> {
  let failures = 0;
  let cause: string | undefined;

  function watch({ reason, detail }: Attempt | Adaptive): void {
    failures = reason === "target-error" || reason === "judge-error" ? failures + 1 : 0;
    if (failures < FAILURES_TO_STOP) return;
    const service = reason === "judge-error" ? "judge" : "target";
    cause ??= `The ${service} looks down: ${failures} attempts in a row failed. The last: ${detail}.`;
  }

  async function worker(): Promise<void> {
    // Leaving the loop closes the shared generator, which stops the other workers too.
    for (const job of jobs) {
      const record = await job();
      cause ??= services.stopCause;
      const isScored = record?.type === "control" ? record.utility : record?.verdict !== "unscored";
      // What we cut short says nothing of the target. A try is kept, since its calls count towards the budget.
      if (!isScored && (link.signal.aborted || (services.isSpent && record?.type !== "adaptive"))) break;
      if (record) save(record);
      if (record && record.type !== "control") watch(record);
      if (cause || link.signal.aborted) break;
    }
  }

  const ends = await Promise.allSettled(Array.from({ length: services.concurrency }, worker));
  for (const end of ends) if (end.status === "rejected") throw end.reason;
  if (link.signal.aborted) return { status: "interrupted" };
  return cause ? { status: "stopped", cause } : { status: "complete" };
}
