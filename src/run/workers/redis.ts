import type * as Bull from "bullmq";
import type * as Io from "ioredis";
import type { Config } from "../../core/config.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { importOptional, installCommand } from "../../models/optional.ts";
import { interpolate } from "../../support/environment.ts";

const CONNECT_TIMEOUT_MS = 4000;
/** Longer than any command of ours or of BullMQ's blocks. */
const COMMAND_TIMEOUT_MS = 10_000;
const RECONNECTS = 20;
const RECONNECT_MS = 250;

/** Redis failed. The message never holds its address or password, which the driver's own errors may. */
export class RedisFailure extends Error {}

export interface Connection {
  bull: typeof Bull;
  redis: Io.Redis;
}

const CAUSES: [RegExp, string][] = [
  [/ECONNREFUSED/, "the connection was refused; is it running?"],
  [/ENOTFOUND|EAI_AGAIN/, "its host was not found"],
  [/ETIMEDOUT|timed out/, "it did not answer in time"],
  [/WRONGPASS|NOAUTH|\bAUTH\b/, "the user or password is wrong or missing"],
  [/DB index/, "it has no database of that number"],
  [/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/, "its certificate was rejected; see NODE_EXTRA_CA_CERTS"],
  [/^OOM/, "it is out of memory"],
  [/^(MOVED|CROSSSLOT)/, "it is a cluster, and a single server is needed"],
  [/Protocol error/, "what answered is not Redis"],
  [/version|unknown command|wrong number of arguments/i, "version 6.2 or later is needed"],
];

function causeOf(error: unknown): string {
  const text = `${messageOf(error)} ${(error as NodeJS.ErrnoException | undefined)?.code}`;
  const refusal = /^[A-Z]{3,}\b/.exec(text)?.[0];
  return (
    CAUSES.find(([pattern]) => pattern.test(text))?.[1] ??
    (refusal ? `it answered ${refusal}` : "the connection was lost")
  );
}

const failure = (lead: string, error: unknown): RedisFailure =>
  new RedisFailure(`${lead}: ${causeOf(error)}`.replace(/(?<!\?)$/, "."));

/** Every call to Redis goes through this. */
export const callRedis = <T>(call: Promise<T>): Promise<T> =>
  call.catch((error) => Promise.reject(failure("The queue's Redis failed", error)));

/** Refuses what cannot work over several machines. */
export function checkQueueable({ gateway, maxCalls, maxTotalTokens }: Config): void {
  if (gateway)
    throw new UsageError(
      "The gateway sits between one app and its model, so it cannot go with a queue. Use --shard, with an app on each machine.",
    );
  if (maxCalls !== undefined || maxTotalTokens !== undefined)
    throw new UsageError(
      "--max-calls and --max-total-tokens count in one process, so they cannot cap a queue's workers. Leave them out; `injectest plan` shows the most calls that a run can make.",
    );
}

function checkedUrl(typed: string): string {
  const url = interpolate(typed, () => "--queue").value as string;
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.hostname && /^rediss?:$/.test(parsed.protocol) && /^(\/\d*)?$/.test(parsed.pathname))
    return url;
  throw new UsageError(
    "--queue must look like redis://[user:password@]host[:port][/database], or rediss:// for TLS. Percent-encode the password.",
  );
}

export async function connectRedis(typed: string): Promise<Connection> {
  const url = checkedUrl(typed);
  const [bull, io] = await Promise.all([
    importOptional<typeof Bull>("bullmq", "^6", "a queue"),
    importOptional<typeof Io>("ioredis", "^6", "a queue"),
  ]).catch((error) => {
    // Whoever lacks one most likely lacks both, and should not learn that in two goes.
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(
      `A queue needs the packages bullmq and ioredis. Install them with:\n  ${installCommand("bullmq@^6", "ioredis@^6")}`,
    );
  });

  let isUp = false;
  let problem: unknown;
  const redis = new io.Redis(url, {
    lazyConnect: true,
    connectTimeout: CONNECT_TIMEOUT_MS,
    commandTimeout: COMMAND_TIMEOUT_MS,
    maxRetriesPerRequest: null,
    retryStrategy: (times) => (isUp && times <= RECONNECTS ? RECONNECT_MS : null),
  });
  redis.on("error", (error) => {
    problem ??= error;
  });
  await redis.connect().catch((error) => {
    problem ??= error;
  });
  if (problem) {
    redis.disconnect();
    throw failure("Cannot use the Redis at --queue", problem);
  }
  isUp = true;
  return { bull, redis };
}
