import { type Definition, type OwnOption, VERBOSE_OPTION } from "./definition.ts";

/** The flags of `run` that spread it over machines. */
export const SCALE_OPTIONS: OwnOption[] = [
  ["--shard <i/n>", "run one of n parts, such as 2/4, and leave the gate to merge"],
  ["--queue <url>", "have workers send the attempts, through this Redis"],
  ["--worker-wait <seconds>", "stop after this long with no worker (default: 60)"],
];

export const SCALE: Definition[] = [
  {
    usage: "merge <shards...>",
    summary: "join the shards of a run, and gate the whole",
    example: "merge shards --out merged --baseline injectest.baseline.json",
    groups: ["Gate", "Validity", "Output"],
    options: [VERBOSE_OPTION],
    load: () => import("../commands/merge.ts"),
  },
  {
    usage: "worker",
    summary: "send the attempts of a `run --queue` with the same config",
    example: "worker --queue redis://queue.internal:6379 --concurrency 8",
    common: ["--queue", "--once", "--config", "--concurrency"],
    startsApp: true,
    groups: ["Config", "Target", "Firewall", "App", "Judge", "Attacks", "Cases", "Pace"],
    options: [
      ["--queue <url>", "the coordinator's Redis"],
      ["--once", "exit when the run ends, and wait for no other"],
    ],
    load: () => import("../commands/worker.ts"),
  },
];
