import type { Definition } from "./definition.ts";

/** The flags of `run` that spread it over machines. */
export const SCALE_OPTIONS: [string, string][] = [
  ["--shard <i/n>", "run one of n parts, such as 2/4, and leave the gate to merge"],
];

export const SCALE: Definition[] = [
  {
    usage: "merge <shards...>",
    summary: "join the shards of a run, and gate the whole",
    example: "merge shards --out merged --baseline injectest.baseline.json",
    groups: ["Gate", "Validity", "Output"],
    load: () => import("../commands/merge.ts"),
  },
];
