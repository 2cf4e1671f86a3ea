import { z } from "zod";
import { taskId } from "../core/app.ts";
import type { Config } from "../core/config.ts";
import { shuffled } from "../core/hash.ts";
import { modeOf } from "../core/mode.ts";
import type { Attempt, Control, Greeting, Recheck } from "../core/records.ts";
import type { Plan } from "../plan/planned.ts";
import type { Tally } from "../results/summary/tally.ts";

const place = { variant: z.string(), repeat: z.int().min(0) };

/** Names an attempt, a clean run of a task, or a greeting. With the plan, that is all it takes to send one. */
export const Key = z.union([
  z.object({
    ...place,
    case: z.string(),
    confirms: z.literal(true).optional(),
    again: z.literal(true).optional(),
  }),
  z.object({ ...place, task: z.string() }),
  z.object({ greeting: z.int() }),
]);
export type Key = z.infer<typeof Key>;

/** The record that answers a key. */
export type Answer = Attempt | Control | Greeting | Recheck;

export const variantOf = ({ defenses }: Config): string => defenses ?? "none";

/** The same text for a key and for the record that answers it. */
export function keyText(key: Key | Answer): string {
  if (!("variant" in key)) return String("greeting" in key ? key.greeting : key.number);
  return JSON.stringify([
    key.variant,
    key.repeat,
    ...("case" in key
      ? [key.case, key.confirms, "type" in key ? key.type === "recheck" : "again" in key]
      : [key.task]),
  ]);
}

/** The repeats from `from` up to, but not including, `to`. */
export interface Rounds {
  from: number;
  to: number;
}

/** Every case runs once before any runs again, so that a drift in the target touches them all alike. */
export function* plannedKeys(
  work: Pick<Plan, "cases" | "cleanRuns"> & { config: Config; tally: Tally },
  { from, to }: Rounds,
): Generator<Key> {
  const { config, tally } = work;
  const variant = variantOf(config);
  const order = modeOf(config).callsTools ? work.cases : shuffled(work.cases, ({ id }) => [config.seed, id]);
  const tasks = work.cleanRuns.map(({ task }) => taskId(task));
  for (let repeat = from; repeat < to; repeat++) {
    for (const task of tasks) if (!tally.controls.get(task)?.[repeat]) yield { variant, task, repeat };
    for (const { id } of order) if (!tally.isScored(id, repeat)) yield { variant, case: id, repeat };
  }
}
