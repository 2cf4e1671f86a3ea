import { UsageError } from "../../core/errors.ts";
import { checkQueueable, connectRedis } from "../../run/workers/redis.ts";
import { work } from "../../run/workers/worker.ts";
import { baseOf } from "../config-source.ts";
import { EXIT } from "../exit.ts";
import type { Flags } from "../flags.ts";
import { withProgress } from "../present.ts";
import { configFrom } from "../settings.ts";

export default async function worker(flags: Flags): Promise<number> {
  if (flags.queue === undefined) throw new UsageError("Name the queue's Redis, with --queue redis://HOST.");
  const base = await baseOf(flags);
  if (!base && flags.url === undefined && flags.model === undefined)
    throw new UsageError(
      "A worker takes no target from the queue. Give it the same injectest.yaml, --config or flags as the coordinator.",
    );
  const resolved = await configFrom(base, flags);
  checkQueueable(resolved.config);
  const connection = await connectRedis(flags.queue as string);
  try {
    const { isInterrupted } = await withProgress(({ signal, onEvent }) =>
      work(resolved, connection, { once: flags.once === true, emit: onEvent, signal }),
    );
    return isInterrupted ? EXIT.interrupted : EXIT.pass;
  } finally {
    connection.redis.disconnect();
  }
}
