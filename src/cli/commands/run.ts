import { relative } from "node:path";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import type { Emit } from "../../run/events.ts";
import { parsePart } from "../../run/shard.ts";
import type { Coordinator } from "../../run/workers/coordinator.ts";
import { execute } from "../../workflows/execute.ts";
import { baseOf } from "../config-source.ts";
import { wholeFlag } from "../flag-values.ts";
import type { Flags } from "../flags.ts";
import { runAndPrint } from "../present.ts";
import { rerunCommand } from "../rerun.ts";
import { configFrom } from "../settings.ts";

const WORKER_WAIT_S = 60;

async function coordinatorFor(flags: Flags, config: Config, emit: Emit): Promise<Coordinator | undefined> {
  if (flags.queue === undefined) {
    if (flags.workerWait !== undefined) throw new UsageError("--worker-wait has no use without --queue.");
    return undefined;
  }
  const waitS = wholeFlag("--worker-wait", flags.workerWait ?? WORKER_WAIT_S, 86_400);
  const { checkQueueable, connectRedis } = await import("../../run/workers/redis.ts");
  checkQueueable(config);
  const { Coordinator } = await import("../../run/workers/coordinator.ts");
  return new Coordinator(await connectRedis(flags.queue as string), { rpm: config.rpm, waitS, emit });
}

export default async function run(flags: Flags): Promise<number> {
  const shard = flags.shard === undefined ? undefined : parsePart(flags.shard as string);
  const base = await baseOf(flags);
  const resolved = await configFrom(base, flags);
  const configFile = base?.file && relative(".", base.file);
  const command = flags.resume ? undefined : rerunCommand("run", flags, resolved.credentials.values);
  return runAndPrint(flags, async (options) => {
    const remote = await coordinatorFor(flags, resolved.config, options.onEvent);
    try {
      return await execute(resolved, {
        ...options,
        resume: flags.resume,
        command,
        configFile,
        shard,
        remote,
      });
    } finally {
      await remote?.close();
    }
  });
}
