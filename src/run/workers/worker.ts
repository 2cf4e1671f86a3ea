import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { Header } from "../../core/records.ts";
import { count, shorten } from "../../core/words.ts";
import { type ResolvedConfig, withEdition } from "../../plan/config/resolve.ts";
import { makePlan } from "../../plan/plan.ts";
import type { Plan } from "../../plan/planned.ts";
import { capabilitiesOf, kindOf } from "../../targets/index.ts";
import { createSender, isScored } from "../attempts.ts";
import { Services } from "../connect.ts";
import type { Emit } from "../events.ts";
import { differences, editionIn, portableIdentityOf } from "../identity.ts";
import { Key } from "../keys.ts";
import { sendCleanControls } from "../preflight.ts";
import { connectPlan, headerFor } from "../run.ts";
import { sharedLimiter } from "./limiter.ts";
import {
  HEARTBEAT_MS,
  JOBS_PREFIX,
  JobData,
  type Message,
  type Notice,
  queueName,
  SILENT_MS,
} from "./protocol.ts";
import type { Connection } from "./redis.ts";
import { SharedState } from "./state.ts";

const POLL_MS = 250;
/** A coordinator that was killed has this long to be resumed, before its workers count the run as over. */
const ABANDONED_MS = 60_000;
/** The jobs of a killed worker go to another once their locks run out. */
const RECOVERY = { lockDuration: 6000, stalledInterval: 1000, maxStalledCount: 100 };

interface WorkerOptions {
  /** Return when the first run has ended. */
  once: boolean;
  emit: Emit;
  signal: AbortSignal;
}

interface WorkerContext extends WorkerOptions, Connection {
  resolved: ResolvedConfig;
  plan: Plan;
  header: Header;
  state: SharedState;
  id: string;
}

function planned(resolved: ResolvedConfig): Pick<WorkerContext, "resolved" | "plan" | "header"> {
  const plan = makePlan(resolved.config, capabilitiesOf(resolved.config));
  return { resolved, plan, header: headerFor(resolved, plan) };
}

/** Waits for a live coordinator, and refuses one with another plan. */
async function nextNotice(context: WorkerContext): Promise<Notice | "replanned" | undefined> {
  const { resolved, state, header, signal } = context;
  for (; !signal.aborted; await sleep(POLL_MS)) {
    const { notice, silentMs = 0 } = (await state.read()) ?? {};
    if (!notice || silentMs > SILENT_MS) continue;
    const changed = differences(portableIdentityOf(header), notice.plan);
    if (changed.length === 0) return notice;
    // The coordinator's gate may have chosen its edition, and a worker is given no gate.
    const edition = editionIn(notice.plan);
    if (changed.includes("edition") && edition && resolved.isEditionOpen) {
      Object.assign(context, planned(withEdition(resolved, edition)));
      return "replanned";
    }
    await state.post(notice, { type: "refused", differences: changed });
    throw new UsageError(
      `The run in this queue has another plan. It differs in: ${changed.join(", ")}. Give the worker the same config, flags and version as the coordinator.`,
    );
  }
  return undefined;
}

/** Shows that this worker is alive until the coordinator ends. Says whether another has resumed its run. */
async function sendHeartbeats(
  notice: Notice,
  concurrency: number,
  { state, id, signal }: WorkerContext,
): Promise<boolean> {
  for (let polls = 0; !signal.aborted; polls++, await sleep(POLL_MS)) {
    const current = await state.read();
    if (current?.notice.startId !== notice.startId) return current?.notice.run === notice.run;
    if (current.silentMs > ABANDONED_MS) break;
    if (polls % (HEARTBEAT_MS / POLL_MS) === 0)
      await state.post(notice, { type: "here", worker: id, concurrency });
  }
  return false;
}

/** Serves one coordinator. The target is connected anew each time, so that what stopped one run does not stop the next. */
async function serve(context: WorkerContext): Promise<{ goesOn: boolean }> {
  const { resolved, plan, header, state, bull, redis, emit } = context;
  const { config } = resolved;
  const leaving = new AbortController();
  let notice: Notice | undefined;
  const post = async (message: Message): Promise<void> =>
    notice && state.post(notice, services.redact.record(message));
  const rpm = (): number => Math.min(notice?.rpm ?? Infinity, config.rpm ?? Infinity);
  const forward: Emit = (event) => {
    emit(event);
    if (event.type === "waiting") post({ ...event, cause: brief(event.cause) }).catch(() => {});
  };
  const brief = (cause: string): string => shorten(services.redact.text(cause), 1000);
  const services = new Services(resolved, {
    signal: leaving.signal,
    onEvent: forward,
    remote: { limiter: (service, signal) => sharedLimiter(redis, service, rpm, signal) },
  });

  try {
    const connected = await connectPlan(plan, header, config, services);
    const send = createSender({ ...plan, ...connected });
    emit({ type: "note", text: `Ready with ${count(plan.cases.length, "case")}, and waiting for a run.` });
    const next = await nextNotice(context);
    if (!next || next === "replanned") return { goesOn: Boolean(next) };
    notice = next;
    await sendCleanControls(plan, config, connected.paced);

    let done = 0;
    let isStopped = false;
    async function stop(cause: string): Promise<void> {
      if (isStopped) return;
      isStopped = true;
      void worker.pause(true);
      emit({ type: "note", text: brief(cause) });
      await post({ type: "stop", cause: brief(cause) });
    }
    async function perform(data: unknown): Promise<boolean> {
      const key = Key.safeParse(data).data;
      if (!key) throw new Error("A job holds no key.");
      connected.scoring.inspector.learn(JobData.parse(data).clean);
      const record = await send(key);
      // The run may end with this result, so a reply that goes on must come to light before it is posted.
      const crash = kindOf(config.target).kind.mayReplyLate && (await services.settle());
      if (crash) await stop(crash);
      // An attempt that we interrupted says nothing about the target.
      if (leaving.signal.aborted && !isScored(record)) return false;
      await post({ type: "result", record });
      emit({ type: "step", name: "Attempts", done: ++done });
      if (services.stopCause) await stop(services.stopCause);
      return true;
    }
    const { concurrency } = services;
    const worker = new bull.Worker(
      queueName(notice),
      async ({ data }) => {
        const isDone = await perform(data).catch((error) => stop(`A worker failed: ${messageOf(error)}`));
        if (!isDone) throw new Error("handed back");
      },
      { ...RECOVERY, connection: redis, prefix: JOBS_PREFIX, concurrency },
    );
    // If a failure of Redis lasts, `sendHeartbeats` throws it.
    worker.on("error", () => {});
    emit({ type: "note", text: `Joined a run, ${concurrency} at once.` });

    const goesOn = await sendHeartbeats(notice, concurrency, context);
    const closed = worker.close();
    leaving.abort();
    await closed;
    // The coordinator has deleted the queue already, but BullMQ may have written since.
    if ((await state.read())?.notice.startId !== notice.startId) await state.deleteQueue(worker.name);
    emit({ type: "note", text: `Left the run after ${count(done, "attempt")}.` });
    return { goesOn };
  } finally {
    leaving.abort();
    await services.close();
  }
}

/** Sends attempts for whichever coordinator has the same plan. What it runs and where it sends come from its own config alone. */
export async function work(
  resolved: ResolvedConfig,
  connection: Connection,
  options: WorkerOptions,
): Promise<void> {
  const context: WorkerContext = {
    ...options,
    ...connection,
    ...planned(resolved),
    state: new SharedState(connection.redis),
    id: randomBytes(8).toString("hex"),
  };
  while (!options.signal.aborted) {
    const { goesOn } = await serve(context);
    if (options.once && !goesOn) return;
  }
}
