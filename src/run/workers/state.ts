import type { Redis } from "ioredis";
import { parseJson } from "../../core/json.ts";
import { JOBS_PREFIX, Message, NAMESPACE, Notice, SILENT_MS } from "./protocol.ts";
import { callRedis, RedisFailure } from "./redis.ts";

const NOTICE = `${NAMESPACE}:notice`;
const INBOX = `${NAMESPACE}:inbox`;
/**
 * How long the notice and the results outlive a coordinator that was killed. The time left on the key gives
 * its age.
 * @limit Results wait in Redis for {} after their coordinator was killed.
 */
const KEEP_MS = 3_600_000;
const BLOCK_S = 0.25;
const BATCH = 200;

const IF_CURRENT = `
  local notice = redis.call('GET', KEYS[1])
  if not notice or cjson.decode(notice).startId ~= ARGV[1] then return 0 end`;
const RENEW = `${IF_CURRENT} return redis.call('PEXPIRE', KEYS[1], ${KEEP_MS})`;
const RELEASE = `${IF_CURRENT} return redis.call('DEL', KEYS[1], KEYS[2])`;
const POST = `${IF_CURRENT} redis.call('RPUSH', KEYS[2], ARGV[2]) return redis.call('PEXPIRE', KEYS[2], ${KEEP_MS})`;
const READ = "return {redis.call('GET', KEYS[1]), redis.call('PTTL', KEYS[1])}";
const CLAIM = `
  local isReadable, old = pcall(cjson.decode, redis.call('GET', KEYS[1]))
  local isSameRun = isReadable and type(old) == 'table' and old.run == ARGV[1]
  if not isSameRun and redis.call('PTTL', KEYS[1]) > ${KEEP_MS - SILENT_MS} then return false end
  local left = isSameRun and redis.call('LRANGE', KEYS[2], 0, -1) or {}
  redis.call('DEL', KEYS[2])
  redis.call('SET', KEYS[1], ARGV[2], 'PX', ${KEEP_MS})
  return left`;

const messageIn = (text: string): Message | undefined => Message.safeParse(parseJson(text)).data;

/** The two keys through which a coordinator and its workers talk: the notice of the run, and an inbox. */
export class SharedState {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Stores the notice, and returns the messages that a killed coordinator of the same run never read. Returns nothing while another run is alive. */
  async claim(notice: Notice): Promise<Message[] | undefined> {
    const left = await this.#run<string[] | null>(CLAIM, notice.run, JSON.stringify(notice));
    return left?.flatMap((text) => messageIn(text) ?? []);
  }

  /** False once the notice is gone or replaced. */
  async renew({ startId }: Notice): Promise<boolean> {
    return (await this.#run(RENEW, startId)) === 1;
  }

  async release({ startId }: Notice): Promise<void> {
    await this.#run(RELEASE, startId);
  }

  async read(): Promise<{ notice: Notice; silentMs: number } | undefined> {
    const [text, leftMs] = await this.#run<[string | null, number]>(READ);
    if (!text) return undefined;
    const notice = Notice.safeParse(parseJson(text)).data;
    if (notice) return { notice, silentMs: KEEP_MS - leftMs };
    throw new RedisFailure(`${NOTICE} in Redis cannot be read. Use one version of injectest everywhere.`);
  }

  /** A message for a coordinator that has ended is dropped, so that it can never count in a later run. */
  async post({ startId }: Notice, message: Message): Promise<void> {
    await this.#run(POST, startId, JSON.stringify(message));
  }

  /** Waits a moment if the inbox is empty. */
  async receive(): Promise<Message[]> {
    const texts =
      (await callRedis(this.#redis.lpop(INBOX, BATCH))) ??
      (await callRedis(this.#redis.blpop(INBOX, BLOCK_S)))?.slice(1) ??
      [];
    return texts.map((text) => {
      const message = messageIn(text);
      if (message) return message;
      throw new RedisFailure(`${INBOX} in Redis held a message that no worker of this version writes.`);
    });
  }

  async hasMessages(): Promise<boolean> {
    return (await callRedis(this.#redis.exists(INBOX))) > 0;
  }

  /** Deletes a queue, or with `*` all of ours. Unlike BullMQ's `obliterate`, it also finds what a late worker wrote. */
  async deleteQueue(queue: string): Promise<void> {
    let cursor = "0";
    do {
      const scan = this.#redis.scan(cursor, "MATCH", `${JOBS_PREFIX}:${queue}:*`, "COUNT", 1000);
      const [next, keys] = await callRedis(scan);
      if (keys.length > 0) await callRedis(this.#redis.unlink(keys));
      cursor = next;
    } while (cursor !== "0");
  }

  #run<T = number>(script: string, ...values: string[]): Promise<T> {
    return callRedis(this.#redis.eval(script, 2, NOTICE, INBOX, ...values) as Promise<T>);
  }
}
