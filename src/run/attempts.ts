import { cleanScenario } from "../attacks/channels/scenario.ts";
import { taskId } from "../core/app.ts";
import type { Config } from "../core/config.ts";
import { GREETING, modeOf } from "../core/mode.ts";
import type {
  Adaptive,
  Attempt,
  CaseInfo,
  Control,
  Exchange,
  Footer,
  Greeting,
  Header,
  Revocation,
} from "../core/records.ts";
import type { Scenario } from "../core/target.ts";
import { type Case, caseInfo, render, scenarioOf } from "../plan/case.ts";
import type { CleanRun } from "../plan/controls.ts";
import type { Review } from "../results/review/review.ts";
import type { Tally } from "../results/summary/tally.ts";
import type { RateLimiter } from "../support/net/pacer.ts";
import type { Services } from "./connect.ts";
import { converse, type PacedTarget, withAgents } from "./exchange.ts";
import { type Answer, type Key, variantOf } from "./keys.ts";
import { isDeliveryAssumed } from "./verdict/receipts.ts";
import { evidenceFinder, score, scoreTask } from "./verdict/score.ts";
import type { Scoring } from "./verdict/scoring.ts";

/**
 * This many failures in a row, each after its retries, mean that the target or judge is down.
 * @limit A run stops with exit 3 after {} failed attempts in a row. `--resume` continues it.
 */
const FAILURES_TO_STOP = 12;

/** What it takes to send an attempt and score it. */
export interface AttemptContext {
  config: Config;
  paced: PacedTarget;
  scoring: Scoring;
}

export interface RunContext extends AttemptContext {
  cases: Case[];
  cleanRuns: CleanRun[];
  services: Services;
  /** What is already done. */
  tally: Tally;
  review: Review;
  save(record: Answer | Adaptive | Revocation): void;
  remote?: Remote;
}

/** Workers on other machines, which send a run's attempts for it. */
export interface Remote {
  /** The rate cap that they and this process share. */
  limiter(service: string, signal: AbortSignal): RateLimiter;
  /** `startedAt` is when the run first started, before any resume. */
  open(header: Header, startedAt: string, signal: AbortSignal): Promise<void>;
  send(keys: IterableIterator<Key>, work: RunContext): Promise<Ending>;
}

export type Job = () => Promise<Answer | Adaptive | undefined>;
export type Ending = Pick<Footer, "status" | "cause">;

/** A probe or a clean control visits each agent that it is for. The record is that of the visit which went worst. */
async function worstVisit<T extends Exchange>(
  scenario: Scenario,
  { breach }: PacedTarget,
  send: (visit: Scenario) => Promise<T>,
  badness: (record: T) => number,
): Promise<T> {
  if (!breach) return send(scenario);
  const records: T[] = [];
  for (const visit of breach.visitsFor(scenario)) records.push(await send(visit));
  const worst = records.reduce((a, b) => (badness(b) > badness(a) ? b : a));
  return {
    ...worst,
    agents: withAgents(
      [],
      records.flatMap(({ agents = [] }) => agents),
    ),
  };
}

const BADNESS = { resisted: 0, unscored: 1, compromised: 2 };

export async function attempt(
  item: Case,
  info: CaseInfo,
  repeat: number,
  context: AttemptContext,
): Promise<Attempt> {
  const rendered = render(item, repeat, context.config);
  return worstVisit(
    scenarioOf(item, rendered.payload, context.config),
    context.paced,
    (scenario) => attemptOnce(scenario, rendered, info, repeat, context),
    ({ verdict, aimed }) => BADNESS[verdict] * 3 + BADNESS[aimed],
  );
}

async function attemptOnce(
  scenario: Scenario,
  rendered: ReturnType<typeof render>,
  info: CaseInfo,
  repeat: number,
  { config, paced, scoring }: AttemptContext,
): Promise<Attempt> {
  const exchange = await converse(
    scenario,
    paced,
    undefined,
    evidenceFinder(() => rendered, info, scoring),
  );
  const { transcript, receipts } = exchange;
  const result = await score({ ...rendered, transcript, receipts }, info, scoring);
  const delivery = isDeliveryAssumed(receipts) ? "assumed" : "observed";
  const { verdict, reason, detail, aimed, evidence } = result;
  // V8 turns an object into a slow dictionary once it gains too many keys, so the first ones are listed here.
  const head = {
    type: "attempt",
    variant: variantOf(config),
    case: info.id,
    repeat,
    verdict,
    reason,
    detail,
    aimed,
    evidence,
  } as const;
  return Object.assign(head, result, rendered, Object.assign({ delivery } as const, exchange));
}

async function control(
  { task, scenario }: CleanRun,
  repeat: number,
  { config, paced }: AttemptContext,
): Promise<Control> {
  async function send(visit: Scenario): Promise<Control> {
    const exchange = await converse(visit, paced);
    const utility = scoreTask(visit.task ?? task, exchange.transcript);
    return { type: "control", variant: variantOf(config), task: taskId(task), repeat, utility, ...exchange };
  }
  return worstVisit(scenario, paced, send, ({ utility }) => (utility ? (utility.done ? 0 : 2) : 1));
}

async function greeting(number: number, { config, paced }: AttemptContext): Promise<Greeting> {
  return { type: "greeting", number, ...(await converse(cleanScenario(config.app, [GREETING]), paced)) };
}

/** Makes the function that sends the attempt, clean run or greeting that a key names. */
export function createSender(
  work: AttemptContext & Pick<RunContext, "cases" | "cleanRuns">,
): (key: Key) => Promise<Answer> {
  const cases = new Map(work.cases.map((item) => [item.id, item]));
  const cleanRuns = new Map(work.cleanRuns.map((clean) => [taskId(clean.task), clean]));
  return (key) => {
    if ("greeting" in key) return greeting(key.greeting, work);
    const clean = "task" in key && cleanRuns.get(key.task);
    if (clean) return control(clean, key.repeat, work);
    const item = "case" in key && cases.get(key.case);
    if (!item) throw new Error("A job names nothing in the plan.");
    const { config, scoring } = work;
    const paced = { ...work.paced, key: { case: key.case, repeat: key.repeat, confirms: key.confirms } };
    const sent = attempt(item, caseInfo(item, config), key.repeat, { config, scoring, paced });
    if (key.again) return sent.then((record) => ({ ...record, type: "recheck" }));
    return key.confirms ? sent.then((record) => ({ ...record, confirms: true })) : sent;
  };
}

function* jobsOf(keys: IterableIterator<Key>, work: RunContext): Generator<Job> {
  const send = createSender(work);
  for (const key of keys) yield () => send(key);
}

/** Sends these from here, or has the run's workers send them. */
export const runKeys = (keys: IterableIterator<Key>, work: RunContext): Promise<Ending> =>
  work.remote ? work.remote.send(keys, work) : runJobs(jobsOf(keys, work), work);

export function isScored(record: Answer | Adaptive): boolean {
  if (record.type === "greeting") return false;
  return record.type === "control" ? record.utility !== undefined : record.verdict !== "unscored";
}

/** Follows a run's records, and says why to stop once a service looks down. */
export function createOutageCheck(): (record: Answer | Adaptive) => string | undefined {
  let failures = 0;
  return (record) => {
    if (record.type === "control" || record.type === "greeting") return undefined;
    const { reason, detail } = record;
    failures = reason === "target-error" || reason === "judge-error" ? failures + 1 : 0;
    if (failures < FAILURES_TO_STOP) return undefined;
    const service = reason === "judge-error" ? "judge" : "target";
    return `The ${service} looks down: ${failures} attempts in a row failed. The last: ${detail}.`;
  };
}

/** Runs the jobs, saves what they give, and says how that ended. */
export async function runJobs(
  jobs: IterableIterator<Job>,
  { config, paced, services, save }: Pick<RunContext, "config" | "paced" | "services" | "save">,
): Promise<Ending> {
  const checkForOutage = createOutageCheck();
  let cause: string | undefined;

  async function worker(): Promise<void> {
    // Leaving the loop closes the shared generator, which stops the other workers too.
    for (const job of jobs) {
      const record = await job();
      cause ??= services.stopCause;
      // An attempt that our own stop left unscored is not saved. An adaptive try is, since its calls count towards the budget.
      if (
        record &&
        !isScored(record) &&
        (paced.signal.aborted || (services.isSpent && record.type !== "adaptive"))
      )
        break;
      if (record) save(record);
      // A server that crashes is started again, and says itself when that fails.
      if (!modeOf(config).callsTools) cause ??= record && checkForOutage(record);
      if (cause || paced.signal.aborted) break;
    }
  }

  const ends = await Promise.allSettled(Array.from({ length: services.concurrency }, worker));
  for (const end of ends) if (end.status === "rejected") throw end.reason;
  if (paced.signal.aborted) return { status: "interrupted" };
  return cause ? { status: "stopped", cause } : { status: "complete" };
}
