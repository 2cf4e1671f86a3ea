import { z } from "zod";
import { contentHash } from "../../core/hash.ts";
import { Control, Greeting } from "../../core/records.ts";
import { StoredAttempt, StoredRecheck } from "../../results/store/schema.ts";
import type { Answer } from "../keys.ts";

/** Every key of ours starts with this. */
export const NAMESPACE = "injectest-queue";
export const JOBS_PREFIX = `${NAMESPACE}:jobs`;

/** How often each side shows that it is alive, and after what silence it counts as gone. */
export const HEARTBEAT_MS = 1000;
/** @limit A queue's worker that is silent for {} is taken for dead, and its attempts go to another. */
export const SILENT_MS = 5000;

const Hash = z.string().regex(/^[0-9a-f]{16}$/);

/** What a coordinator tells the workers. It holds nothing that could point one at a target or a program. */
export const Notice = z.object({
  /** It stays the same when the run is resumed. */
  run: Hash,
  /** It is new for each start of the coordinator. */
  startId: Hash,
  plan: z.record(z.string(), Hash),
  rpm: z.number().positive().optional(),
});
export type Notice = z.infer<typeof Notice>;

export const queueName = ({ plan, startId }: Notice): string => `${contentHash(plan)}-${startId}`;

/** What a job holds beside its key. Only the coordinator has seen the clean runs. */
export const JobData = z.object({ clean: z.record(Hash, z.array(z.string())).default({}) });

const Text = z.string().max(2000);

/** What a worker tells the coordinator. */
export const Message = z.discriminatedUnion("type", [
  z.object({ type: z.literal("here"), worker: Hash, concurrency: z.int().min(1).max(1000) }),
  z.object({
    type: z.literal("result"),
    record: z.discriminatedUnion("type", [
      StoredAttempt,
      StoredRecheck,
      Control,
      Greeting,
    ]) as z.ZodType<Answer>,
  }),
  z.object({ type: z.literal("waiting"), ms: z.number(), cause: Text }),
  z.object({ type: z.literal("refused"), differences: z.array(Text) }),
  z.object({ type: z.literal("stop"), cause: Text }),
]);
export type Message = z.infer<typeof Message>;
