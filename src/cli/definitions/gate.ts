import { type Definition, JSON_OPTION } from "./definition.ts";

export const GATE: Definition[] = [
  {
    usage: "baseline <run>",
    summary: "save a run's counts, to gate later runs against",
    example: "baseline .injectest/runs/first --out injectest.baseline.json",
    groups: [],
    options: [
      ["--out <file>", "the file to write (default: injectest.baseline.json)"],
      ["--reason <text>", "why an existing baseline is replaced"],
    ],
    load: () => import("../commands/baseline.ts"),
  },
  {
    usage: "diff <before> <after>",
    summary: "compare two runs or baselines, and exit as the gate does",
    example: "diff injectest.baseline.json .injectest/runs/second",
    groups: [],
    options: [JSON_OPTION],
    load: () => import("../commands/diff.ts"),
  },
];
