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
    options: [
      ["--format <name>", "text, html or json (default: by the ending of --out, or else text)"],
      ["--out <file>", "the file to write (default: stdout)"],
      ["--all", "list every case that landed in either"],
      JSON_OPTION,
    ],
    load: () => import("../commands/diff.ts"),
  },
];
