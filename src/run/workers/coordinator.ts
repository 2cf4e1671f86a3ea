import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Queue } from "bullmq";
import { UsageError } from "../../core/errors.ts";
import { contentHash } from "../../core/hash.ts";
import type { Header } from "../../core/records.ts";
import { cleanCallsIn } from "../../oracles/calls/added.ts";
import type { CleanCalls } from "../../oracles/oracle.ts";
import type { RateLimiter } from "../../support/net/pacer.ts";
import { createOutageCheck, type Ending, isScored, type Remote, type RunContext } from "../attempts.ts";
import type { Emit } from "../events.ts";
import { portableIdentityOf } from "../identity.ts";
import { type Answer, type Key, keyText } from "../keys.ts";
import { sharedLimiter } from "./limiter.ts";
import { LiveWorkers } from "./live-workers.ts";
import { HEARTBEAT_MS, JOBS_PREFIX, type Message, type Notice, queueName, SILENT_MS } from "./protocol.ts";
import { type Connection, callRedis, RedisFailure } from "./redis.ts";
import { SharedState } from "./state.ts";

/** Jobs in the queue for each attempt that the workers can have in flight, so that none of them is idle. */
const JOBS_PER_SLOT = 2;
/** A job fails only when its worker hands it back, as it leaves. */
const JOB_OPTIONS = { attempts: 100, removeOnComplete: true, removeOnFail: true, stackTraceLimit: 0 };

interface CoordinatorOptions {
  rpm?: number;
  /** How long to go on with no worker. */
  waitS: number;
  emit: Emit;
}

/** Hands a run's keys to workers, a few at a time, and saves the one result of each. */
export class Coordinator implements Remote {
  readonly #connection: Connection;
  readonly #options: CoordinatorOptions;
  readonly #state: SharedState;
  readonly #workers: LiveWorkers;
  /** Results that arrived after an earlier coordinator of this run was killed. */
  readonly #leftByKilled = new Map<string, Answer>();
  #open?: { notice: Notice; queue: Queue; heartbeat: NodeJS.Timeout };
  #cause?: string;

  constructor(connection: Connection, options: CoordinatorOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#state = new SharedState(connection.redis);
    this.#workers = new LiveWorkers(options.emit, options.waitS);
  }

  limiter(service: string, signal: AbortSignal): RateLimiter {
    return sharedLimiter(this.#connection.redis, service, () => this.#options.rpm, signal);
  }

  async open(header: Header, startedAt: string, signal: AbortSignal): Promise<void> {
    const plan = portableIdentityOf(header);
    const startId = randomBytes(8).toString("hex");
    const notice = { run: contentHash([plan, startedAt]), startId, plan, rpm: this.#options.rpm };
    for (const message of await this.#claim(notice, signal))
      if (message.type === "result" && isScored(message.record))
        this.#leftByKilled.set(keyText(message.record), message.record);
    await this.#state.deleteQueue("*");

    const queue = new this.#connection.bull.Queue(queueName(notice), {
      connection: this.#connection.redis,
      prefix: JOBS_PREFIX,
      defaultJobOptions: JOB_OPTIONS,
      streams: { events: { maxLen: 100 } },
    });
    // If the failure lasts, the next call reports it.
    queue.on("error", () => {});
    const heartbeat = setInterval(async () => {
      if (!(await this.#state.renew(notice).catch(() => true)))
        this.#cause ??= "Redis no longer holds this run: it was emptied, or another coordinator took over.";
    }, HEARTBEAT_MS);
    this.#open = { notice, queue, heartbeat };
    await callRedis(queue.waitUntilReady());
  }

  async send(keys: Iterator<Key>, { paced: { signal }, save, tally }: RunContext): Promise<Ending> {
    const clean = cleanCallsIn(tally.header);
    const pending = new Map<string, Key>();
    const watch = createOutageCheck();
    const accept = (record: Answer): void => {
      // A worker that was counted as gone may still answer, after or before the one that took its job.
      if (!pending.delete(keyText(record))) return;
      save(record);
      this.#cause ??= watch(record);
    };
    try {
      while (!signal.aborted) {
        if (this.#cause) return { status: "stopped", cause: this.#cause };
        await this.#enqueue(this.#takeKeys(keys, pending, save), clean);
        if (pending.size === 0) return { status: "complete" };
        const messages = await this.#state.receive();
        for (const message of messages) this.#handle(message, accept);
        this.#cause ??= this.#workers.check();
        if (messages.length === 0 && (await this.#isQueueEmpty()))
          await this.#enqueue([...pending.values()], clean);
      }
      return { status: "interrupted" };
    } catch (error) {
      if (!(error instanceof RedisFailure)) throw error;
      return { status: "stopped", cause: error.message };
    }
  }

  /** Leaves nothing in Redis, if it can still be reached. */
  async close(): Promise<void> {
    if (this.#open) {
      const { notice, queue, heartbeat } = this.#open;
      clearInterval(heartbeat);
      await Promise.allSettled([this.#state.release(notice), this.#state.deleteQueue(queue.name)]);
    }
    this.#connection.redis.disconnect();
  }

  /** The notice of a coordinator that was killed looks alive for a moment. */
  async #claim(notice: Notice, signal: AbortSignal): Promise<Message[]> {
    for (let waitedMs = 0; waitedMs <= SILENT_MS; waitedMs += HEARTBEAT_MS) {
      if (waitedMs > 0) await sleep(HEARTBEAT_MS, undefined, { signal });
      const left = await this.#state.claim(notice);
      if (left) return left;
    }
    throw new UsageError(
      "Another run is using this Redis database. Wait for it, or end --queue with another database's number, such as /1.",
    );
  }

  /** Takes as many keys as there is room for, so that neither Redis nor memory grows with the run. */
  #takeKeys(keys: Iterator<Key>, pending: Map<string, Key>, save: RunContext["save"]): Key[] {
    const taken: Key[] = [];
    const room = Math.max(1, this.#workers.capacity * JOBS_PER_SLOT);
    while (pending.size < room) {
      const { done, value: key } = keys.next();
      if (done) break;
      const text = keyText(key);
      const record = this.#leftByKilled.get(text);
      if (record) save(record);
      else {
        pending.set(text, key);
        taken.push(key);
      }
    }
    return taken;
  }

  async #enqueue(keys: Key[], clean: CleanCalls): Promise<void> {
    if (keys.length > 0 && this.#open)
      await callRedis(
        this.#open.queue.addBulk(keys.map((key) => ({ name: "attempt", data: { ...key, clean } }))),
      );
  }

  /** Whether no result can still come, as after Redis dropped a job. A job ends only after its result is posted. */
  async #isQueueEmpty(): Promise<boolean> {
    const jobs = this.#open && (await callRedis(this.#open.queue.getJobCountByTypes("waiting", "active")));
    return jobs === 0 && !(await this.#state.hasMessages());
  }

  #handle(message: Message, accept: (record: Answer) => void): void {
    const { emit } = this.#options;
    if (message.type === "result") accept(message.record);
    if (message.type === "here") this.#workers.heard(message.worker, message.concurrency);
    if (message.type === "waiting") emit(message);
    if (message.type === "stop") this.#cause ??= message.cause;
    if (message.type === "refused")
      emit({
        type: "note",
        text: `A worker refused: its plan differs in ${message.differences.join(", ")}.`,
      });
  }
}
