import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { RateLimiter } from "../../support/net/pacer.ts";
import { NAMESPACE } from "./protocol.ts";
import { callRedis } from "./redis.ts";

/** The key holds when the next request may start, by Redis's clock, since the machines' own may differ. */
const CLOCK = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + time[2] / 1000
  local wait = tonumber(redis.call('GET', KEYS[1]) or 0) - now
  local ms = tonumber(ARGV[1])
  local function book() redis.call('SET', KEYS[1], string.format('%.3f', now + ms), 'PX', math.ceil(ms) + 1) end`;
const TAKE = `${CLOCK} if wait > 0 then return math.ceil(wait) end if ms > 0 then book() end return 0`;
const HOLD_BACK = `${CLOCK} if ms > wait then book() end return 0`;

/** One rate cap for a service over all machines. BullMQ's limiter counts jobs, and a job may make many requests. */
export function sharedLimiter(
  redis: Redis,
  service: string,
  rpm: () => number | undefined,
  signal: AbortSignal,
): RateLimiter {
  const run = (script: string, ms: number): Promise<number> =>
    callRedis(redis.eval(script, 1, `${NAMESPACE}:turn:${service}`, ms) as Promise<number>);
  async function wait(gapMs: number): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      const ms = await run(TAKE, gapMs);
      if (ms === 0) return;
      await sleep(ms, undefined, { signal });
    }
  }

  let line: Promise<unknown> = Promise.resolve();
  return {
    take() {
      const gapMs = 60_000 / (rpm() ?? Infinity);
      if (gapMs === 0) return wait(0);
      // Only the first waiting request asks Redis, or each free slot would cost one call for every request that waits.
      const turn = line.then(() => wait(gapMs));
      line = turn.catch(() => {});
      return turn;
    },
    // If Redis has failed, the next `take` reports it.
    holdBack: (ms) => void run(HOLD_BACK, ms).catch(() => {}),
  };
}
